# SPDX-License-Identifier: GPL-3.0-or-later
"""Clipping is reported, and what a receiver does to its stream raises no event."""

import numpy as np
import pytest
from gnuradio import agon
from scipy.signal import resample_poly

from agon_dsp import _native
from flowgraphs import run_monitor, rx_time, tag
from simulated_links import RATE_HZ, SNAPSHOT, assert_tiles, capture, noise, of_type

CLEAN = capture((), 24 * SNAPSHOT)
PHASES = 2 * np.pi * np.arange(6 * SNAPSHOT)


def converted(samples, full_scale, bits=None):
    """Through a converter whose limit is so many standard deviations of I or Q."""
    values = np.complex64(samples).view(np.float32)
    values = values / (full_scale * values.std())
    if bits is None:
        return values.clip(-1, 1).view(np.complex64)
    steps = 2 ** (bits - 1)
    return (np.round(values * steps).clip(-steps, steps - 1) / steps).view(np.complex64)


def clipping_in(samples, rate_hz=RATE_HZ):
    engine = _native.Monitor(rate_hz, agon.model_path("field"), threads=0)
    records = engine.feed(samples) + engine.finish()
    notices = [each for each in records if each.get("notice") == "clipping"]
    return notices, records[-1]["samples_clipping"]


@pytest.mark.parametrize("bits, scale", [(8, 1), (12, 2048), (16, 1), (None, 3e-4)])
@pytest.mark.parametrize("samples, full_scale", [(CLEAN, 1.7), (noise(6 * SNAPSHOT), 3)])
def test_clipping_at_any_scale_is_one_notice(samples, full_scale, bits, scale):
    (notice,), count = clipping_in(converted(samples[: 6 * SNAPSHOT], full_scale, bits) * scale)
    assert notice["sample_start"] == 0
    assert count >= 5 * SNAPSHOT


@pytest.mark.parametrize(
    "samples",
    [
        CLEAN * 1e4,
        CLEAN / abs(CLEAN.view(np.float32)).max(),
        converted(CLEAN, 60, bits=8),
        converted(CLEAN, 2.6, bits=8),
        converted(noise(6 * SNAPSHOT), 200, bits=8),
        converted(np.exp(1j * PHASES * 0.01234), 1.45, bits=8),
        np.exp(1j * PHASES / 4),
        np.exp(1j * PHASES / 100),
        np.zeros(6 * SNAPSHOT),
    ],
)
def test_loud_coarse_and_constant_signals_are_not_clipping(samples):
    assert clipping_in(samples[: 6 * SNAPSHOT]) == ([], 0)


def test_clipping_is_reported_again_only_after_ten_quiet_seconds():
    loud, quiet = converted(noise(SNAPSHOT), 2), noise(SNAPSHOT) / 20
    samples = np.concatenate([loud, *[quiet] * 9, loud, *[quiet] * 11, loud])
    notices, count = clipping_in(samples, rate_hz=SNAPSHOT)
    assert [notice["sample_start"] / SNAPSHOT for notice in notices] == [0, 22]
    assert count == 3 * SNAPSHOT


BREAK = 10 * SNAPSHOT + 4321


@pytest.mark.parametrize(
    "after, mark, symbol_rate",
    [
        (CLEAN[BREAK + 54321 :] * 1j, rx_time(BREAK, 54321), 400e3),
        (resample_poly(CLEAN[BREAK:], 2, 1) * 3, tag(BREAK, "rx_freq", 2e9), 200e3),
        (
            CLEAN[BREAK:] * (-1j) ** (np.arange(len(CLEAN) - BREAK) % 4),
            tag(BREAK, "rx_freq", 1.00025e9),
            400e3,
        ),
        (resample_poly(CLEAN[BREAK:], 3, 2), tag(BREAK, "rx_rate", 1.5 * RATE_HZ), 400e3),
    ],
)
def test_detection_carries_on_after_a_break_with_no_event(after, mark, symbol_rate):
    samples = np.concatenate([CLEAN[:BREAK], after]).astype(np.complex64)
    records = run_monitor(samples, [rx_time(0), tag(0, "rx_freq", 1e9), mark]).records
    assert_tiles(records, len(samples))
    assert of_type(records, "event") == []
    later = [each for each in of_type(records, "snapshot") if each["sample_start"] >= BREAK]
    assert [each["interference"] for each in later] == [False] * len(later)
    assert later[-1]["symbol_rate"] == pytest.approx(symbol_rate, rel=1e-3)


def test_a_rate_that_leaves_out_the_chosen_carrier_does_not_end_the_stream():
    result = run_monitor(CLEAN, [tag(BREAK, "rx_rate", RATE_HZ / 10)], offset=100e3)
    assert (result.block.error, len(result.sink.data())) == (None, len(CLEAN))
