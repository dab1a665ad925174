# SPDX-License-Identifier: GPL-3.0-or-later
"""The wanted traffic: LR-FHSS frames through a direct-to-satellite channel, and LoRa packets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agon_lab.lrfhss.simulation.air import Air, Times, amplitude_of, quick_noise
from agon_lab.lrfhss.simulation.frame import DATA_RATES, STEP_HZ, Bits, Format, encode
from agon_lab.simulation.waveforms import turn, white_noise

# Scattered power 2b, and the shape m and mean Ω of the direct power (Abdi et al., 2003).
SHADOWING = {
    "light": (0.316, 19.4, 1.29),
    "average": (0.252, 10.1, 0.835),
    "heavy": (0.126, 0.739, 8.97e-4),
}
MOST_DOPPLER_HZ = 20e3

_POINTS_A_BIT = 16
_GAUSSIAN = np.exp(-2 * (np.pi * np.arange(-8, 9) / _POINTS_A_BIT) ** 2 / math.log(2))
_LORA_BANDWIDTH_HZ = 125e3


@dataclass(frozen=True)
class Hop:
    start_s: float
    bits: Bits
    nominal_hz: float
    doppler_hz: float  # at its start
    drift_hz_per_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.bits) / STEP_HZ

    def carrier_cycles(self, times_s: Times) -> Times:
        since_s = times_s - self.start_s
        return (self.nominal_hz + self.doppler_hz + self.drift_hz_per_s / 2 * since_s) * since_s


def formats_for(bandwidth_hz: float) -> list[Format]:
    """The two LoRaWAN data rates of that channel, or DR8 and DR9 moved to it."""
    rates = [form for form in DATA_RATES.values() if form.bandwidth_hz == bandwidth_hz]
    moved = (
        replace(DATA_RATES[name], bandwidth_code=code)
        for name in ("DR8", "DR9")
        for code in range(10)
    )
    return rates or [form for form in moved if form.bandwidth_hz == bandwidth_hz]


@cache
def _payload_lengths(form: Format, fewest_fragments: int, most_fragments: int) -> list[int]:
    return [n for n in range(66) if fewest_fragments <= form.fragments(n) <= most_fragments]


def draw_frame(form: Format, start_s: float, rng: np.random.Generator, varied: bool) -> list[Hop]:
    """`varied` widens the benchmark's ranges, for training."""
    lengths = _payload_lengths(form, *((2, 26) if varied else (6, 16)))
    payload = rng.bytes(int(rng.choice(lengths)))
    if varied and rng.random() < 0.3:  # real payloads repeat
        payload = payload[:1] * len(payload)
    device_offset = int(rng.integers(-form.grid_steps // 2, form.grid_steps // 2))
    doppler_hz = rng.uniform(-1, 1) * MOST_DOPPLER_HZ * (rng.choice([0.1, 1.1]) if varied else 1)
    drift = rng.uniform(-400, 100) if varied else rng.uniform(-250, 0)
    hops = []
    for bits, steps in encode(form, payload, int(rng.integers(form.sequence_count)), device_offset):
        hops.append(Hop(start_s, bits, steps * STEP_HZ, doppler_hz, drift))
        doppler_hz += drift * (hops[-1].end_s - start_s)
        start_s = hops[-1].end_s
    return hops


def fading_gains(shadowing: str, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Shadowed-Rician amplitudes, not normalised: the mean power is 2b + Ω."""
    scattered, shape, direct = SHADOWING[shadowing]
    line_of_sight = np.sqrt(rng.gamma(shape, direct / shape, count))
    return np.abs(line_of_sight + math.sqrt(scattered) * white_noise(rng, count))


def gmsk_cycles(bits: Bits) -> NDArray[np.float64]:
    """The phase at each sixteenth of a bit, from 0. BT is 1, and a 1 adds a quarter cycle."""
    slopes = np.convolve(np.repeat(bits - 0.5, _POINTS_A_BIT), _GAUSSIAN / _GAUSSIAN.sum(), "same")
    return np.concatenate([[0], slopes.cumsum()]) / (2 * _POINTS_A_BIT)


def add_frame(
    air: Air, hops: list[Hop], level_db: float, rng: np.random.Generator, varied: bool
) -> None:
    """Fading is slow: one gain a frame. A varied frame may also have a real radio's faults."""
    gains = fading_gains("average", 1, rng).repeat(len(hops))
    pause_s = ramp_s = hiss = wander_cycles = 0.0
    if varied and rng.random() < 0.3:
        gains = fading_gains(str(rng.choice(list(SHADOWING))), len(hops), rng)
    if varied and rng.random() < 0.6:
        pause_s, ramp_s = rng.uniform(0, 6e-3), 10 ** rng.uniform(-5, -2.7)
        hiss, wander_cycles = amplitude_of(rng.uniform(-60, -35)), rng.uniform(0, 2e-3)

    for hop, gain in zip(hops, gains, strict=True):
        span, first_s = air.during(hop.start_s + pause_s, hop.end_s)
        if not len(span) or not air.holds(hop.nominal_hz + hop.doppler_hz):
            continue
        phase = gmsk_cycles(hop.bits) + rng.random()
        if wander_cycles:
            phase += wander_cycles * rng.standard_normal(len(phase)).cumsum()
        signal = air.modulated(_with_phase(hop, phase), first_s, len(span))
        amplitude = float(gain) * amplitude_of(level_db)
        if hiss * amplitude > 0.03:  # less is lost in the receiver's noise
            signal += hiss * quick_noise(rng, len(span))
        if ramp := min(round(ramp_s * air.rate_hz), len(span) // 2):
            rise = np.sin(np.linspace(0, np.pi / 2, ramp)) ** 2
            signal[:ramp] *= rise
            signal[-ramp:] *= rise[::-1]
        span += amplitude * signal


def _with_phase(hop: Hop, phase_cycles: Times) -> Callable[[Times], Times]:
    points_s = hop.start_s + np.arange(len(phase_cycles)) / (_POINTS_A_BIT * STEP_HZ)
    return lambda times_s: hop.carrier_cycles(times_s) + np.interp(times_s, points_s, phase_cycles)


def add_lora_packet(air: Air, level_db: float, rng: np.random.Generator) -> None:
    """A 125 kHz packet of spreading factor 7 to 12 near the channel's centre, at any time."""
    chips = 1 << int(rng.integers(7, 13))
    symbol_s = chips / _LORA_BANDWIDTH_HZ
    shifts = np.concatenate([np.zeros(12), rng.integers(chips, size=rng.integers(13, 50)) / chips])
    start_s = rng.uniform(-len(shifts) * symbol_s / 2, air.duration_s)
    center_hz = rng.uniform(-1, 1) * MOST_DOPPLER_HZ
    span, first_s = air.during(start_s, start_s + len(shifts) * symbol_s)
    position = (first_s - start_s + np.arange(len(span)) / air.rate_hz) / symbol_s
    symbol = position.astype(int).clip(0, len(shifts) - 1)
    along = position + shifts[symbol]
    direction = np.where((symbol == 10) | (symbol == 11), -1, 1)  # the two down-chirps
    frequency_hz = direction * (along - np.floor(along) - 0.5) * _LORA_BANDWIDTH_HZ + center_hz
    span += amplitude_of(level_db) * turn((frequency_hz + air.offset_hz).cumsum() / air.rate_hz)
