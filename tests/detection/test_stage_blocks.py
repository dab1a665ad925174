# SPDX-License-Identifier: GPL-3.0-or-later
"""carrier_canceller and detector, alone and as the chain that the monitor must equal."""

import numpy as np
import pmt
import pytest
from gnuradio import agon, blocks, gr

from agon_dsp import _native
from flowgraphs import run, run_monitor, rx_time, source_of, tag
from simulated_links import RATE_HZ, SNAPSHOT, assert_finds_bursts, capture, noise, of_type

TOKEN_FLOATS = 4096


def run_stages(samples, tags=(), *, chunk=None, hop=1024, form="spectrogram", **settings):
    def chain(flowgraph):
        canceller, patcher = agon.carrier_canceller(RATE_HZ, **settings), agon.patcher()
        detector = agon.detector(RATE_HZ, **settings)
        flowgraph.connect(source_of(samples, tags), canceller)
        for port in (0, 1):
            flowgraph.connect((canceller, port), agon.pwvd(form=form, hop=hop), (patcher, port))
        flowgraph.connect(patcher, detector)
        return detector

    return run(chain, blocks.vector_sink_f(), chunk)


def run_canceller(samples, tags=(), chunk=100_000_000):
    flowgraph, canceller = gr.top_block(), agon.carrier_canceller(RATE_HZ)
    sinks = blocks.vector_sink_c(), blocks.vector_sink_c()
    flowgraph.connect(source_of(samples, tags), canceller)
    for port, sink in enumerate(sinks):
        flowgraph.connect((canceller, port), sink)
    flowgraph.run(chunk)
    return sinks


def run_detector(tags, items, samp_rate=RATE_HZ, output=True, **settings):
    def chain(flowgraph):
        detector = agon.detector(samp_rate, **settings)
        tokens = blocks.vector_source_f([1.0] * TOKEN_FLOATS * items, False, TOKEN_FLOATS, tags)
        flowgraph.connect(tokens, detector)
        return detector

    return run(chain, blocks.vector_sink_f() if output else None)


@pytest.fixture(scope="module")
def canceller_values():
    return [each.value for each in run_canceller(capture()[: 5 * SNAPSHOT])[0].tags()]


@pytest.mark.parametrize("chunk", [None, 333])
def test_the_chain_gives_the_monitors_records(chunk):
    result = run_stages(capture(), chunk=chunk)
    expected = run_monitor(capture())
    assert result.records == expected.records
    assert (result.results, result.events) == (expected.results, expected.events)
    assert_finds_bursts(result.records)

    probabilities = [record.get("probability", np.nan) for record in result.results]
    np.testing.assert_array_equal(result.sink.data(), np.float32(probabilities))
    offsets = [offset for offset, record in result.tagged if record["type"] in ("snapshot", "gap")]
    assert offsets == list(range(len(probabilities)))
    assert result.tagged[-1] == (offsets[-1], result.block.summary())


def test_the_chain_equals_the_monitor_through_noise_breaks_and_nan():
    samples = np.concatenate([noise(3 * SNAPSHOT), capture()])
    samples[30 * SNAPSHOT + 9000] = np.nan
    tags = [rx_time(0), tag(0, "rx_freq", 1e9), rx_time(100_000), rx_time(350_001, 40)]
    tags += [tag(600_000, "rx_freq", 2e9), tag(700_000, "rx_rate", 2e6), tag(9, "rx_time", "soon")]
    records = run_stages(samples, tags).records
    assert records == run_monitor(samples, tags).records
    assert len({gap["reason"] for gap in of_type(records, "gap")}) == 5


def test_the_chain_equals_the_monitor_with_a_profile_and_short_snapshots(tmp_path):
    settings = {"snapshot_symbols": 1638, "profile": tmp_path / "station.json"}
    calibration = _native.Calibration(RATE_HZ, snapshot_symbols=1638)
    canceller = _native.Canceller(RATE_HZ, snapshot_symbols=1638)
    for snapshot in canceller.feed(capture()[: 7 * SNAPSHOT], last=True):
        calibration.add(snapshot)
    calibration.finish().save(str(settings["profile"]))
    records = run_stages(capture(), hop=256, **settings).records
    assert records == run_monitor(capture(), **settings).records
    assert records[-1]["carriers"][0]["profile_applied"]


@pytest.mark.parametrize("chunk", [100_000_000, 101])
def test_the_canceller_gives_the_kernels_samples_and_says_what_it_found(chunk):
    samples = capture((), 12 * SNAPSHOT + 5000)
    halved = samples.repeat(2)[: 10 * SNAPSHOT + 9000]  # 5 samples a symbol
    carrier, residual = run_canceller(halved, [tag(3 * SNAPSHOT + 21, "theirs", 1)], chunk)
    snapshots = _native.Canceller(RATE_HZ, keep_samples=True).feed(halved, last=True)
    for sink, name in ((carrier, "signal"), (residual, "residual")):
        expected = [getattr(snapshot, name) for snapshot in snapshots[:-1]] + [np.zeros(SNAPSHOT)]
        np.testing.assert_array_equal(sink.data(), np.concatenate(expected))
        (theirs,) = [each.offset for each in sink.tags() if str(each.key) == "theirs"]
        assert theirs == pytest.approx(1.5 * SNAPSHOT + 10, abs=1)

    tags = [each for each in residual.tags() if str(each.key) == "agon_canceller"]
    assert [each.offset for each in tags] == [n * SNAPSHOT for n in range(6)]
    values = [pmt.to_python(each.value) for each in tags]
    assert [value["sample_start"] for value in values] == [each.start for each in snapshots]
    assert [value["state"] for value in values] == ["measured"] * 5 + ["partial"]
    assert (values[2]["locked"], values[2]["modulation"]) == (True, "QPSK")
    assert values[2]["symbol_rate"] == pytest.approx(200e3, rel=1e-3)
    assert values[2]["offset_hz"] == pytest.approx(0, abs=100)
    assert values[2]["rolloff"] == pytest.approx(0.25, abs=0.05)
    assert values[2]["cnr_db"] == pytest.approx(20, abs=1.5)


def assert_fails(result, complaint, capfd):
    assert complaint in result.block.error
    assert complaint in capfd.readouterr().err
    assert result.block.summary() is None
    assert result.results == []


def test_tokens_without_a_canceller_tag_are_an_error(capfd):
    assert_fails(run_detector([], 3), "0 agon_canceller tags", capfd)


@pytest.mark.parametrize(
    "wiring, complaint", [({"hop": 2048}, "hop=1024"), ({"form": "complex"}, "not powers")]
)
def test_a_wrong_pwvd_is_an_error(wiring, complaint, capfd):
    assert_fails(run_stages(capture()[: 5 * SNAPSHOT], **wiring), complaint, capfd)


@pytest.mark.parametrize("settings", [{"samp_rate": 2e6}, {"snapshot_symbols": 819}])
def test_settings_unlike_the_cancellers_are_an_error(canceller_values, settings, capfd):
    result = run_detector([tag(0, "agon_canceller", canceller_values[0])], 1, **settings)
    assert_fails(result, "those of the carrier_canceller", capfd)


def test_a_dropped_snapshot_is_an_error(canceller_values, capfd):
    result = run_detector([tag(0, "agon_canceller", canceller_values[1])], 1)
    assert_fails(result, "should start at sample 0", capfd)


@pytest.mark.parametrize(
    "key, spoil",
    [
        (None, None),
        ("state", lambda _: "no_carrier"),
        ("state", lambda _: "fine"),
        ("sample_start", lambda _: "first"),
        ("marks", lambda _: [1, 2]),
        ("measurement", lambda old: old[:-1]),
        ("measurement", lambda old: ~old),
    ],
)
def test_a_malformed_canceller_tag_is_an_error(canceller_values, key, spoil, capfd):
    value = pmt.from_long(5)
    if key:
        spoilt = pmt.to_pmt(spoil(pmt.to_python(canceller_values[0])[key]))
        value = pmt.dict_add(canceller_values[0], pmt.intern(key), spoilt)
    assert_fails(run_detector([tag(0, "agon_canceller", value)], 1), "malformed", capfd)


def test_the_detector_reports_everything_without_an_output(canceller_values):
    tags = [tag(n, "agon_canceller", value) for n, value in enumerate(canceller_values)]
    result = run_detector(tags, len(tags), output=False)
    assert len(result.results) == len(tags)
    assert result.events[-1]["samples_in"] == 5 * SNAPSHOT
