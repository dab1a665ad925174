# SPDX-License-Identifier: GPL-3.0-or-later
"""Frames against the output of Semtech's SX126x driver, and waveforms against their physics."""

from itertools import islice

import numpy as np
import pytest
from scipy.signal import welch

from agon_lab.lrfhss import LABELS, RECORD_S, STANDARD_BANDWIDTH_HZ
from agon_lab.lrfhss.simulation import benchmark, uplink
from agon_lab.lrfhss.simulation.air import Air
from agon_lab.lrfhss.simulation.frame import DATA_RATES, STEP_HZ, Format, encode, hop_indices
from agon_lab.lrfhss.simulation.jammers import Jammer, add_jammer
from agon_lab.lrfhss.simulation.scene import render

# Format, sequence id, device offset, payload; then the frame, its bit count, and hops in steps.
VECTORS = [
    (
        DATA_RATES["DR8"],
        0,
        0,
        "01020304",
        "18d14d4a820b03de6544efdc116506385353a092c0f799502f73017941ad05dc6024b03de65429cc"
        "c85214ce47649b16fe236da7e77f544fa6b3165bf1e1ba8e",
        512,
        [24, -127.5, -64, -32, -16, -8, 16],
    ),
    (
        DATA_RATES["DR9"],
        77,
        0,
        "4c522d4648535321",
        "2c7c8f106dcb03de656eaa2d82e5cb9367e63b72c0f7995b22cb408861b31e35f65f1836933aaf47"
        "c707e5ce9ac0",
        363,
        [64.5, -48, 80, -56, -64],
    ),
    (
        DATA_RATES["DR10"],
        511,
        0,
        "00",
        "312240b1448b03de65693a58bcce8c44902d5132c0f7995b5a122a13a3323503dc4cb03de656f494"
        "8288ace3913ccc4f7324f61b9d86c0",
        436,
        [-148, 108.5, 228, -164, 100],
    ),
    (
        DATA_RATES["DR11"],
        300,
        -4,
        "00010203040506070809",
        "115d11a86b8b03de65673d2876e644db00483ae2c0f79959470a3d8883dbfbf25b1b8c3e530e3cc9"
        "fa363ea9b623398f88",
        389,
        [-47.5, -32, 168, -208, -8, 224],
    ),
    (
        DATA_RATES["US-DR5"],
        200,
        0,
        "01020304",
        "15c76ae39b0b03de65429fda2474057ddab9e6d2c0f79951b3728c3d017c67a6f1b4b03de6544ecc"
        "ab0304ce47649b16fe236da7e77f544fa6b3165bf1e1ba8e",
        512,
        [-286, -753.5, 234, -806, -182, -702, -546],
    ),
    (
        DATA_RATES["US-DR6"],
        383,
        25,
        "4c522d4648535321",
        "2208b939344b03de656a68398b78c80e6a6c6d12c0f7995a124e42ef21b31e35f65f1836933aaf47"
        "c707e5ce9ac0",
        363,
        [209.5, -259, 1353, -415, -1507],
    ),
    (
        Format(2, 1, 0, 1),
        5,
        0,
        "01020304",
        "18911876960b03de655c529a16248af71f4f16e972f716dd33a9d878e0",
        228,
        [-28, 20, -12, 4],
    ),
    (
        Format(0, 4, 9, 1),
        257,
        3,
        "01020304",
        "1c450dd55e0b03de655670e9a4ad079d07577782c0f79955147a491a51e441d59de4b03de655003f"
        "930e9471d43745792c0f7995488be6c0b427dd7cef6cfb8a3ac8",
        525,
        [1157.5, -67, -1130.5, 389, -451, -1195],
    ),
]
# Grid code, bandwidth code, sequence id, and the first indices.
SEQUENCES = [
    (1, 2, 0, [2, 31, 15, 7, 3, 1, 0, 32, 30, 22, 20, 25, 12, 24, 28, 26]),
    (1, 2, 1, [1, 32, 16, 8, 4, 2, 0, 31, 29, 21, 19, 26, 11, 23, 27, 25]),
    (1, 2, 77, [13, 32, 26, 5, 24, 6, 7, 33, 15, 18, 1, 23, 17, 27, 19, 22]),
    (1, 2, 383, [6, 34, 4, 33, 7, 28, 13, 29, 21, 17, 15, 16, 12, 9, 27, 22]),
    (1, 4, 0, [2, 63, 31, 15, 7, 3, 1, 0, 64, 62, 46, 85, 42, 83, 41, 20]),
    (1, 4, 511, [53, 18, 72, 57, 20, 73, 44, 85, 34, 80, 59, 21, 2, 64, 55, 19]),
    (0, 8, 0, [27, 13, 6, 33, 16, 40, 52, 58, 59, 29, 14, 37, 18, 39, 19, 9]),
    (0, 8, 200, [19, 5, 14, 55, 15, 3, 13, 10, 57, 16, 54, 35, 29, 2, 18, 53]),
    (1, 6, 300, [46, 183, 101, 8, 170, 70, 139, 123, 3, 55, 37, 40, 66, 141, 124, 144]),
    (1, 8, 100, [102, 364, 161, 6, 348, 173, 0, 349, 248, 289, 198, 316, 181, 12, 343, 249]),
]


@pytest.mark.parametrize("form, sequence, offset, payload, frame, bit_count, steps", VECTORS)
def test_frames_are_bit_true(form, sequence, offset, payload, frame, bit_count, steps):
    hops = encode(form, bytes.fromhex(payload), sequence, offset)
    bits = np.concatenate([hop.bits for hop in hops])
    assert (np.packbits(bits).tobytes().hex(), len(bits)) == (frame, bit_count)
    assert [hop.steps for hop in hops] == steps
    assert form.fragments(len(payload) // 2) == len(hops) - form.headers


@pytest.mark.parametrize("grid, bandwidth, sequence, indices", SEQUENCES)
def test_hop_sequences(grid, bandwidth, sequence, indices):
    assert list(islice(hop_indices(Format(3, 3, bandwidth, grid), sequence), 16)) == indices


def quiet_air():
    return Air(250e3, STANDARD_BANDWIDTH_HZ, 5e3, RECORD_S)


def test_the_waveform_demodulates_to_its_bits_under_doppler():
    rng, air = np.random.default_rng(1), quiet_air()
    hops = uplink.draw_frame(DATA_RATES["DR9"], 0.01, rng, varied=False)
    uplink.add_frame(air, hops, 0, rng, varied=False)
    for hop in hops:
        span, first_s = air.during(hop.start_s, hop.end_s)
        times_s = first_s + np.arange(len(span)) / air.rate_hz
        cycles = np.unwrap(
            np.angle(span * np.exp(-2j * np.pi * (hop.carrier_cycles(times_s) + 5e3 * times_s)))
        ) / (2 * np.pi)
        advances = np.diff(
            np.interp(hop.start_s + np.arange(len(hop.bits) + 1) / STEP_HZ, times_s, cycles)
        )
        assert np.array_equal(advances > 0, hop.bits)
        assert abs(advances).max() == pytest.approx(0.25, abs=0.005)
    assert hops[1].doppler_hz - hops[0].doppler_hz == pytest.approx(
        0.233472 * hops[0].drift_hz_per_s
    )


@pytest.mark.parametrize(
    "shadowing, power", [("light", 1.606), ("average", 1.087), ("heavy", 0.1269)]
)
def test_fading_has_the_published_mean_power(shadowing, power):
    gains = uplink.fading_gains(shadowing, 100_000, np.random.default_rng(2))
    assert np.mean(gains**2) == pytest.approx(power, rel=0.015)


@pytest.mark.parametrize("label", LABELS)
def test_each_interferer_has_its_power_inside_its_boxes(label):
    rng, air = np.random.default_rng(3), quiet_air()
    hops = uplink.draw_frame(DATA_RATES["DR8"], -0.1, rng, varied=False)
    boxes = add_jammer(air, Jammer(label, 6.0), hops, rng, varied=False)
    assert 10 * np.log10(np.mean(abs(air.samples) ** 2)) == pytest.approx(6, abs=0.15)
    inside = 0
    for box in boxes:
        span, _ = air.during(box.start_s, box.end_s)
        frequencies_hz = np.fft.fftfreq(len(span), 1 / air.rate_hz) - air.offset_hz
        chosen = (frequencies_hz > box.lower_hz - 100) & (frequencies_hz < box.upper_hz + 100)
        inside += np.sum(abs(np.fft.fft(span)[chosen]) ** 2) / len(span)
    # A pulse is white, and only its part in the channel counts.
    expected = STANDARD_BANDWIDTH_HZ / air.rate_hz if label == "pulse" else 1
    assert inside / np.sum(abs(air.samples) ** 2) == pytest.approx(expected, abs=0.03)


def test_inr_divides_by_the_noise_in_the_sampled_band():
    rng = np.random.default_rng(4)
    samples = render(benchmark.record_scene(["tone"], -24, rng), rng).samples
    assert np.median(welch(samples, return_onesided=False)[1]) == pytest.approx(1, abs=0.02)
    assert len(samples) == 1 << 19
    assert len(benchmark.LABEL_SETS) * len(benchmark.INRS_DB) == 1344
