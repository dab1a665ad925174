# SPDX-License-Identifier: GPL-3.0-or-later
"""Signals that the canceller does not know, and must not lock on. Each has unit power when on."""

from collections.abc import Callable
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from agon_lab.simulation import waveforms
from agon_lab.simulation.waveforms import Samples

SAMPLES_PER_SYMBOL = 5
Generator = np.random.Generator


def _shape(symbols: NDArray[np.number], rng: Generator) -> Samples:
    endless = waveforms.Stream(repeat(symbols / np.sqrt(np.mean(np.abs(symbols) ** 2))))
    pulse = waveforms.root_raised_cosine(0.35)
    chunks = waveforms.shaped(endless.read, 1 / SAMPLES_PER_SYMBOL, pulse, rng.random())
    return waveforms.Stream(chunks).read(len(symbols) * SAMPLES_PER_SYMBOL)


def _on_points(
    points: NDArray[np.number], rng: Generator, symbols: int, turn: float = 0
) -> Samples:
    return _shape(rng.choice(points, symbols) * waveforms.turn(turn * np.arange(symbols)), rng)


def _square(side: int) -> NDArray[np.complex128]:
    levels = np.arange(1 - side, side, 2)
    return np.add.outer(levels, 1j * levels).ravel()


def _ring(points: int) -> Samples:
    return waveforms.turn(np.arange(points) / points)


def _fsk(index: float, rng: Generator, symbols: int, bt: float = 0, stretch: int = 1) -> Samples:
    """`bt` is a Gaussian filter's bandwidth times the bit's length."""
    length = SAMPLES_PER_SYMBOL * stretch
    steps = np.repeat(rng.choice([-0.5, 0.5], symbols // stretch + 1), length) * index / length
    if bt:
        steps = ndimage.gaussian_filter1d(steps, length * np.sqrt(np.log(2)) / (2 * np.pi * bt))
    return waveforms.turn(np.cumsum(steps))[: symbols * SAMPLES_PER_SYMBOL]


def _manchester(shaped: bool, rng: Generator, symbols: int) -> Samples:
    chips = np.outer(rng.choice([-1.0, 1.0], symbols // 2), [1, -1]).ravel()
    return _shape(chips, rng) if shaped else chips.repeat(SAMPLES_PER_SYMBOL).astype(np.complex64)


def bursts(on: int, off: int, rng: Generator, symbols: int) -> Samples:
    """QPSK, each burst at its own phase."""
    burst, position = np.divmod(np.arange(symbols) + rng.integers(on), on + off)
    gains = waveforms.turn(rng.random(burst[-1] + 1))[burst] * (position < on)
    samples = _shape(rng.choice(_square(2), symbols) * gains, rng)
    return samples * np.float32(np.sqrt(on / (on + off)))


SIGNALS: dict[str, Callable[[Generator, int], Samples]] = {
    "bursts, 20% on": partial(bursts, 400, 1600),
    "bursts, 70% on": partial(bursts, 2100, 900),
    "bursts, 32 symbols apart": partial(bursts, 2000, 32),
    "MSK": partial(_fsk, 0.5),
    "GMSK, BT 0.5": partial(_fsk, 0.5, bt=0.5),
    "GMSK, BT 0.3": partial(_fsk, 0.5, bt=0.3),
    "FSK, index 1": partial(_fsk, 1),
    "FSK, index 1.5": partial(_fsk, 1.5),
    "FSK, index 3": partial(_fsk, 3, stretch=2),
    "FSK, index 4": partial(_fsk, 4, stretch=2),
    "FSK, index 5.3": partial(_fsk, 5.3, stretch=2),
    "Manchester, shaped": partial(_manchester, True),
    "Manchester, square": partial(_manchester, False),
    "16QAM": partial(_on_points, _square(4)),
    "64QAM": partial(_on_points, _square(8)),
    "16PSK": partial(_on_points, _ring(16)),
    "4ASK": partial(_on_points, np.array([-3, -1, 1, 3])),
    "on-off keying": partial(_on_points, np.array([0, 1])),
    "π/2-BPSK": partial(_on_points, _ring(2), turn=1 / 4),
    "π/4-QPSK": partial(_on_points, _ring(4), turn=1 / 8),
}


def receive(name: str, rng: Generator, symbols: int, snr_db: float) -> Samples:
    """`snr_db` is over the noise in a fifth of the band."""
    samples = SIGNALS[name](rng, symbols)
    samples = samples * waveforms.turn(rng.uniform(-0.02, 0.02) * np.arange(len(samples)))
    amplitude = np.float32(np.sqrt(10 ** (snr_db / 10) / SAMPLES_PER_SYMBOL))
    return amplitude * samples + waveforms.white_noise(rng, len(samples))
