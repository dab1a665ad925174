# SPDX-License-Identifier: GPL-3.0-or-later
"""The front ends, and the shipped model on records that it never trained on."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from gnuradio import agon
from scipy.signal import spectrogram

from agon_dsp import _native
from agon_lab.lrfhss import LABELS, STANDARD_BANDWIDTH_HZ
from agon_lab.lrfhss.evaluation.conditions import CONDITIONS, STREAM, overlaps
from agon_lab.lrfhss.examples import DOMAINS
from agon_lab.lrfhss.simulation import benchmark
from agon_lab.lrfhss.simulation.air import Box
from agon_lab.lrfhss.simulation.scene import render

SEED = 4242


@pytest.fixture(scope="module")
def model():
    return _native.LrfhssModel(agon.model_path("lrfhss"))


def simulated(labels, inr_db, condition="the benchmark", **changes):
    rng = np.random.default_rng([SEED, benchmark.LABEL_SETS.index(labels), inr_db + 100])
    scene = replace(
        CONDITIONS[condition](benchmark.record_scene(labels, inr_db, rng), rng), **changes
    )
    return scene, render(scene, rng)


def judged(model, scene, rendered):
    judge = _native.LrfhssJudge(model, scene.rate_hz, scene.offset_hz, scene.bandwidth_hz)
    return judge.judge(rendered.samples)


def test_the_papers_features_match_a_direct_computation():
    samples = simulated(("tone", "sweep"), -4)[1].samples
    features = _native.LrfhssFrontEnd(250e3, paper_patches=14).features(samples)
    power = spectrogram(samples, 1, "hann", 8192, 6144, detrend=False, return_onesided=False)[2]
    level_db = 10 * np.log10(np.fft.fftshift(power, 0) / power.max())

    def pooled(values):
        edges = np.linspace(0, len(values), 225)
        return np.array(
            [
                values[int(a) : int(np.ceil(b - 1e-9))].max(0)
                for a, b in zip(edges[:-1] + 1e-9, edges[1:], strict=True)
            ]
        )

    image = pooled(pooled(level_db).T).T[::-1]
    np.testing.assert_allclose(features["spectrum"][0], level_db.max(1), atol=0.01)
    np.testing.assert_allclose(features["image"], 255 * (1 - image / image.min()), atol=0.6)
    assert len(features["boxes"]) == 196 + 8


def test_our_features_do_not_depend_on_gain_or_on_the_record_before():
    samples = simulated(("band", "pulse"), -10)[1].samples
    front_end = _native.LrfhssFrontEnd(250e3)
    first = front_end.features(samples[:200_000])
    assert len(first["boxes"]) == sum(DOMAINS.values())
    front_end.features(samples[::-1])
    for name, values in front_end.features(samples[:200_000] * 2.0**-20).items():
        np.testing.assert_allclose(values, first[name], atol=1e-4, err_msg=name)


def test_every_label_vector_is_recognised(model):
    exact = [
        judged(model, *simulated(labels, benchmark.INRS_DB[2 + index % 19])).keys() == set(labels)
        for index, labels in enumerate(benchmark.LABEL_SETS)
    ]
    assert sum(exact) >= 61


@pytest.mark.parametrize("label", LABELS)
def test_evidence_lies_on_the_interferer(model, label):
    scene, rendered = simulated((label,), -8, offset_hz=20e3)
    found = judged(model, scene, rendered)
    assert list(found) == [label]
    boxes = [
        Box(start, end, lower - 20e3, upper - 20e3) for start, end, lower, upper in found[label]
    ]
    touching, covered, _ = overlaps(rendered.truth[label], boxes)
    assert touching > 0.8 and covered > 0.5


@pytest.mark.parametrize(
    "condition", [name for name in CONDITIONS if name not in (STREAM, "200 frames")]
)
def test_conditions_are_not_interference_and_do_not_hide_it(model, condition):
    for inr_db in (-12, 10):
        assert not judged(model, *simulated((), inr_db, condition))
    labels = ("multitone", "sweep")
    assert judged(model, *simulated(labels, -6, condition)).keys() >= set(labels)


def test_a_tone_in_a_short_record_is_only_a_tone(model):
    for duration_s in (0.6, 1.0, 1.5):
        assert list(judged(model, *simulated(("tone",), 0, duration_s=duration_s))) == ["tone"]


@pytest.mark.parametrize("bandwidth_hz", [STANDARD_BANDWIDTH_HZ, 39062.5])
def test_a_real_frame_is_clean_until_a_tone_is_added(model, test_data, bandwidth_hz):
    parts, rate_hz = soundfile.read(test_data / "recordings/lrfhss_39khz.wav")
    samples, judge = parts @ [1, 1j], _native.LrfhssJudge(model, rate_hz, 0, bandwidth_hz)
    assert not judge.judge(samples)
    tone = np.exp(2j * np.pi * -7321 / rate_hz * np.arange(len(samples)))
    for amplitude in (0.002, 0.05, 0.5):  # the frame's is 0.5
        assert list(judge.judge(samples + amplitude * tone)) == ["tone"]


def test_overlaps():
    truth = [Box(0, 2, 0, 10)]
    assert overlaps(truth, [Box(1, 3, 0, 10), Box(0, 1, 20, 30)]) == (0.5, 0.5, 0.25)


def test_what_cannot_be_judged_says_why(model):
    with pytest.raises(ValueError, match="no signal"):
        _native.LrfhssJudge(model, 250e3).judge(np.zeros(1 << 19))
    with pytest.raises(ValueError, match="do not cover"):
        _native.LrfhssJudge(model, 250e3, 60e3)
    with pytest.raises(ValueError, match="for the agon detector"):
        _native.LrfhssModel(agon.model_path("field"))


def test_a_wobbling_dc_spike_is_no_pulse(model):
    scene, rendered = simulated((), -10)
    rendered.samples[:] += 3 + np.sin(2 * np.pi * 3.7 / 250e3 * np.arange(1 << 19))
    assert not judged(model, scene, rendered)


def test_a_dropout_is_a_gap_and_hides_nothing():
    samples = simulated(("band",), 0)[1].samples
    samples[:170_000] = 0
    recognizer = _native.Recognizer(250e3, agon.model_path("lrfhss"))
    records = recognizer.feed(samples) + recognizer.finish()
    gap, record = (each for each in records if each["type"] in ("gap", "record"))
    assert "exactly zero" in gap["reason"] and record["sample_start"] >= 170_000
    assert record["labels"] == ["band"]


def test_samples_too_large_to_square_are_not_called_clean(model):
    with pytest.raises(ValueError, match="out of range"):
        _native.LrfhssJudge(model, 250e3).judge(simulated(("tone",), 0)[1].samples * 3e17)
