# SPDX-License-Identifier: GPL-3.0-or-later
"""The `paper` model: how well it detects, how the blocks run it, and how it is trained."""

from dataclasses import replace

import numpy as np
import onnxruntime
import paper_model
import pytest
import torch
from gnuradio import agon, blocks

from agon_cli.main import main
from agon_dsp import _native
from agon_lab.network.agon import Agon
from agon_lab.network.config import PAPER
from agon_lab.paper import model, tying
from agon_lab.paper.metrics import auc_and_variance
from agon_lab.paper.mixer import Mixer
from agon_lab.shipped import shipped_folder
from agon_lab.training.export import load_weights
from agon_lab.training.trainer import predict
from flowgraphs import run, run_monitor, source_of
from simulated_links import RATE_HZ, SNAPSHOT, capture, of_type

SHIPPED = shipped_folder("models") / "paper.onnx"


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(7)
    return Mixer(6, rng).draw(8, rng)


def test_it_reaches_its_auc_alone_and_in_the_engine():
    modulations = ["BPSK", "QPSK", "8PSK", "8QAM"]
    results = paper_model.measure(str(SHIPPED), "same-width", modulations, links=12, seed=9)
    label = np.tile(np.arange(results.shape[2]) >= paper_model.CLEAN, len(results))
    logits, probabilities, flags = (results[:, column].ravel() for column in range(3))
    for score in (logits, probabilities):
        assert auc_and_variance({"score": score, "label": label})[0] > 0.9
    assert not flags[~label].any() and flags[label].mean() > 0.5


def test_the_weights_are_the_papers_network_and_the_onnx_file_at_any_gain(examples):
    network = load_weights(SHIPPED.with_suffix(".safetensors"))
    assert replace(network.config, kind_classes=0, standardise_image=False) == PAPER
    assert round(sum(each.numel() for each in network.parameters()), -4) == 1_960_000
    session, expected = onnxruntime.InferenceSession(SHIPPED), predict(network, examples)["logit"]
    for power in (1e-12, 1, 1e9):
        (logits,) = session.run(["logit"], {"tokens": examples.tokens.astype(np.float32) * power})
        np.testing.assert_allclose(logits, expected, atol=0.02)


def test_the_stage_blocks_give_the_monitors_probabilities():
    samples = capture()[: 12 * SNAPSHOT]

    def chain(flowgraph):
        canceller, pwvd = agon.carrier_canceller(RATE_HZ), agon.pwvd(form="iq")
        patcher, detector = agon.patcher(2, 128), agon.detector(RATE_HZ, model="paper")
        flowgraph.connect(source_of(samples), canceller, pwvd, patcher, detector)
        flowgraph.connect((pwvd, 1), (patcher, 1))
        flowgraph.connect((canceller, 1), blocks.null_sink(8))
        return detector

    results = run(chain, blocks.vector_sink_f()), run_monitor(samples, model="paper")
    chained, whole = (
        [each["probability"] for each in of_type(r.records, "snapshot")] for r in results
    )
    assert len(whole) >= 11 and np.ptp(whole) > 0
    # The chain's first and last columns also see the neighbouring snapshots.
    np.testing.assert_allclose(chained, whole, rtol=0.1, atol=1e-4)
    summary = results[1].records[-1]
    assert summary["model"] == "paper" and summary["carriers"][0]["weakest_inr_db"] is None


def test_another_snapshot_length_is_refused():
    with pytest.raises(ValueError, match="needs snapshots of 6554 symbols"):
        agon.interference_monitor(RATE_HZ, model="paper", snapshot_symbols=1638)


def test_tied_weights_treat_columns_alike_and_untie_to_the_same_network(examples):
    network = Agon(model.CONFIG)
    tying.tie(network)
    assert sum(each.numel() for each in network.parameters()) < 20_000
    tokens = torch.from_numpy(examples.tokens[:2]).float()
    shuffled = tokens.unflatten(2, (2, 16, 16))[:, :, :, torch.randperm(16)].flatten(2)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        tied = network.features(tokens, None), network(tokens)
        torch.testing.assert_close(network(shuffled), tied[1], atol=1e-4, rtol=0)
        tying.untie(network)
        plain = Agon(model.CONFIG)
        plain.load_state_dict(network.state_dict())
        torch.testing.assert_close((plain.features(tokens, None), plain(tokens)), tied)


def test_training_resumes_exactly_and_its_model_loads(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(model, "CONFIG", replace(model.CONFIG, width=64, blocks=1))

    def train(name):
        output = tmp_path / f"{name}.onnx"
        return main(["train", "--network", "paper", "--recipe", "toy", "--output", str(output)])

    def interrupt(line):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(model, "print_to_stderr", interrupt)
        assert train("resumed") == 130
    assert train("resumed") == 0 and "resumes after step 4" in capsys.readouterr().err
    monkeypatch.setattr(model, "export_onnx", lambda *_: None)  # it is the slowest part
    assert train("whole") == 0
    resumed, whole = (
        (tmp_path / f"{name}.safetensors").read_bytes() for name in ("resumed", "whole")
    )
    assert resumed == whole
    monitor = _native.Monitor(RATE_HZ, str(tmp_path / "resumed.onnx"), threads=0)
    records = monitor.feed(capture()[: 6 * SNAPSHOT]) + monitor.finish()
    assert 0 < of_type(records, "snapshot")[0]["probability"] < 1
    assert train("resumed") == 1 and "--force" in capsys.readouterr().err
