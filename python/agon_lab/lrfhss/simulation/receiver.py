# SPDX-License-Identifier: GPL-3.0-or-later
"""What a real receiver adds, none of which is interference in the channel."""

import math
from collections.abc import Callable, Collection

import numpy as np
import scipy.fft

from agon_lab.lrfhss.simulation.air import Air, amplitude_of, quick_noise
from agon_lab.simulation.waveforms import turn, white_noise


def _stretched(knots: np.ndarray, count: int) -> np.ndarray:
    return np.interp(np.arange(count), np.linspace(0, count, len(knots)), knots)


def _neighbour(air: Air, rng: np.random.Generator) -> None:
    """A tone or a band, steady or not, outside the channel."""
    side = rng.choice([-1, 1])
    near_hz = air.bandwidth_hz * rng.uniform(0.53, 0.9)
    lower_hz, upper_hz = sorted(
        side * np.array([near_hz, near_hz + rng.choice([10, 3e3, 30e3, 125e3])])
    )
    start_s = rng.choice([0, rng.uniform(0, air.duration_s)])
    span, _ = air.during(start_s, start_s + rng.choice([math.inf, rng.uniform(0.05, 1)]))
    span += amplitude_of(rng.uniform(-20, 15)) * air.band_noise(lower_hz, upper_hz, len(span), rng)


def _spurs(air: Air, rng: np.random.Generator) -> None:
    """Far weaker than any interferer of the benchmark."""
    count = rng.integers(1, 6)
    amplitudes = 10 ** (rng.uniform(-52, -41, count) / 20) * turn(rng.random(count))
    air.samples += air.tones(
        rng.uniform(-0.5, 0.5, count) * air.rate_hz, amplitudes, len(air.samples)
    )


def _dc_spike(air: Air, rng: np.random.Generator) -> None:
    """A constant, half the time with the skirt that 1/f noise gives it."""
    amplitude = amplitude_of(rng.uniform(-25, 25))
    air.samples += amplitude * turn(rng.random(1))
    if rng.random() < 0.5:
        knots = 4096
        frequencies_hz = scipy.fft.fftfreq(knots, air.duration_s / knots)
        shape = (1 + (frequencies_hz / 10 ** rng.uniform(-0.5, 1.3)) ** 2) ** -rng.uniform(0.35, 1)
        wander = scipy.fft.ifft(
            white_noise(rng, knots) * shape / np.linalg.norm(shape), norm="forward"
        )
        wander *= min(amplitude * amplitude_of(rng.uniform(-40, -5)), 1)
        air.samples += _stretched(wander, len(air.samples))


def _sloping_edges(air: Air, rng: np.random.Generator) -> None:
    """A low-pass filter's skirts, which may reach into the channel, with droop, tilt and ripple."""
    size = scipy.fft.next_fast_len(len(air.samples))
    frequency = np.linspace(-1, 1, 1024)  # of the Nyquist frequency
    corner = rng.uniform(min(0.8 * air.bandwidth_hz / air.rate_hz, 0.8), 0.95)
    past_corner = (np.abs(frequency) - corner).clip(0) / (1 - corner)
    level_db = (
        -rng.uniform(2, 40)
        * [
            past_corner,
            past_corner**2,
            np.sin(np.pi / 2 * (2 * past_corner).clip(0, 1)) ** 2,
            np.abs(frequency) ** rng.uniform(4, 12),
        ][rng.integers(4)]
    )
    sometimes = rng.random(3) < (0.4, 0.4, 0.25)
    level_db -= sometimes[0] * rng.uniform(0, 6) * frequency**2
    level_db += sometimes[1] * rng.uniform(-3, 3) * frequency
    ripple = np.cos(
        np.pi * rng.uniform(1, 6) * frequency + rng.choice([0, np.pi, rng.uniform(0, 7)])
    )
    level_db += sometimes[2] * rng.uniform(0, 0.3) * ripple
    gains = scipy.fft.ifftshift(_stretched(10 ** (level_db / 20), size).astype(np.float32))
    spectrum = scipy.fft.fft(air.samples, size) * gains
    air.samples = scipy.fft.ifft(spectrum, overwrite_x=True)[: len(air.samples)]


def _iq_imbalance(air: Air, rng: np.random.Generator) -> None:
    air.samples += amplitude_of(rng.uniform(-60, -25)) * turn(rng.random(1)) * air.samples.conj()


def _gain_change(air: Air, rng: np.random.Generator) -> None:
    """One step, or the slow wander of an AGC."""
    if rng.random() < 0.5:
        air.samples[rng.integers(len(air.samples)) :] *= amplitude_of(rng.uniform(-10, 10))
    else:
        gains = 10 ** (rng.uniform(-0.1, 0.1) * rng.random(4))
        air.samples *= _stretched(gains, len(air.samples)).astype(np.float32)


def _any_gain(air: Air, rng: np.random.Generator) -> None:
    air.samples *= amplitude_of(rng.uniform(-120, 100))


# In the order of the signal's way.
NUISANCES: dict[str, Callable[[Air, np.random.Generator], None]] = {
    "neighbour": _neighbour,
    "spurs": _spurs,
    "iq-imbalance": _iq_imbalance,
    "dc-spike": _dc_spike,
    "sloping-edges": _sloping_edges,
    "gain-change": _gain_change,
    "any-gain": _any_gain,
}


def receive(air: Air, nuisances: Collection[str], rng: np.random.Generator) -> None:
    air.samples += quick_noise(rng, len(air.samples))
    for name, apply in NUISANCES.items():
        if name in nuisances:
            apply(air, rng)
