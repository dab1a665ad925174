# SPDX-License-Identifier: GPL-3.0-or-later
"""A stretch of sampled band that emitters add themselves to."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from agon_lab.simulation.waveforms import Samples, turn, white_noise

Times = NDArray[np.floating]

# Between knots a signal's frequency is held. At 16 a bit, the error in GMSK is under −60 dBc.
_KNOT_RATE_HZ = 7812.5
_TONE_BLOCK = 256


class Box(NamedTuple):
    """Frequencies are from the centre of the channel."""

    start_s: float
    end_s: float
    lower_hz: float
    upper_hz: float


@dataclass
class Air:
    """Every waveform has a power of 1, as has the receiver's noise over the sampled band.

    Frequencies are given from the centre of the channel, which lies at `offset_hz`.
    """

    rate_hz: float
    bandwidth_hz: float
    offset_hz: float
    duration_s: float
    samples: Samples = field(init=False)

    def __post_init__(self) -> None:
        self.samples = np.zeros(round(self.duration_s * self.rate_hz), np.complex64)

    def during(self, start_s: float, end_s: float) -> tuple[Samples, float]:
        """A view of those samples that exist, and the time of the first."""
        first, end = (
            round(min(max(time_s, 0), self.duration_s) * self.rate_hz)
            for time_s in (start_s, end_s)
        )
        return self.samples[first:end], first / self.rate_hz

    def holds(self, frequency_hz: float) -> bool:
        return abs(self.offset_hz + frequency_hz) < self.rate_hz / 2

    def modulated(self, cycles_at: Callable[[Times], Times], start_s: float, count: int) -> Samples:
        """A signal whose phase, in cycles, is a slowly bending function of time."""
        block = round(self.rate_hz / _KNOT_RATE_HZ)
        times_s = start_s + np.arange(math.ceil(count / block) + 1) * (block / self.rate_hz)
        cycles = cycles_at(times_s) + self.offset_hz * times_s
        slopes = np.diff(cycles).astype(np.float32)[:, None]
        within = slopes * (np.arange(block, dtype=np.float32) / block)
        within += (cycles[:-1] % 1).astype(np.float32)[:, None]
        return turn(within.ravel()[:count])

    def tones(
        self, offsets_hz: NDArray[np.floating], amplitudes: NDArray[np.complexfloating], count: int
    ) -> Samples:
        """Their sum around 0 Hz, to multiply a carrier by. One matrix product makes it."""
        steps = offsets_hz / self.rate_hz
        coarse = np.outer(np.arange(0, count, _TONE_BLOCK), steps)
        fine = np.outer(steps, np.arange(_TONE_BLOCK))
        blocks = turn(coarse.ravel()).reshape(coarse.shape) * amplitudes.astype(np.complex64)
        return (blocks @ turn(fine.ravel()).reshape(fine.shape)).ravel()[:count]

    def band_noise(
        self, lower_hz: float, upper_hz: float, count: int, rng: np.random.Generator
    ) -> Samples:
        size = scipy.fft.next_fast_len(max(count, 1024))
        edges = (np.array([lower_hz, upper_hz]) + self.offset_hz) / self.rate_hz
        bins = np.arange(*np.rint(edges.clip(-0.5, 0.5) * size).astype(int))
        spectrum = np.zeros(size, np.complex64)
        spectrum[bins] = white_noise(rng, len(bins)) / math.sqrt(max(len(bins), 1))
        return scipy.fft.ifft(spectrum, norm="forward", overwrite_x=True)[:count]


def quick_noise(rng: np.random.Generator, count: int) -> Samples:
    """White noise by Box and Muller's method, in half the time of `white_noise`."""
    energies, cycles = rng.random((2, count), np.float32)
    return turn(cycles) * np.sqrt(-np.log(1 - energies))


def amplitude_of(level_db: float) -> float:
    return 10 ** (float(level_db) / 20)
