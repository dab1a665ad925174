# SPDX-License-Identifier: GPL-3.0-or-later
"""The interferers of the carrier benchmark, scaled to any carrier."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import waveforms
from .transmitter import Carrier
from .waveforms import Chunks

KINDS = ("carrier", "tone", "sweep", "pulsed", "wideband")
KIND_OF = {
    "same-width": "carrier",
    "narrow": "carrier",
    "tone": "tone",
    "sweep": "sweep",
    "pulsed": "pulsed",
    "wideband": "wideband",
}


@dataclass(frozen=True)
class Interferer:
    """Edges are in cycles a sample. INR divides by the noise in the wanted carrier's band."""

    name: str
    inr_db: float
    start: int
    count: int
    lower: float
    upper: float
    waveform: Callable[[np.random.Generator], Chunks]  # of unit power within that band

    @property
    def kind(self) -> str:
        return KIND_OF[self.name]


Shape = tuple[float, float, Callable[[np.random.Generator], Chunks]]


def _same_width(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    rate, reach = carrier.symbol_rate, 0.0125
    if varied and rng.random() < 0.4:
        rate, reach = waveforms.nearby_quick_rate(min(rate * rng.uniform(0.6, 1.2), 0.5)), 0.2
    centers = carrier.center + carrier.symbol_rate * rng.uniform(-reach, reach, rng.integers(1, 3))
    names = rng.choice(waveforms.MODULATIONS, len(centers))

    def waveform(rng: np.random.Generator) -> Chunks:
        parts = [
            waveforms.plain_carrier(rng, name, rate, carrier.rolloff, center)
            for name, center in zip(names, centers, strict=True)
        ]
        scale = np.float32(len(parts) ** -0.5)
        return (np.add.reduce(chunks) * scale for chunks in zip(*parts, strict=True))

    half = rate * (1 + carrier.rolloff) / 2
    return centers.min() - half, centers.max() + half, waveform


def _narrow(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    rate, name = carrier.symbol_rate / 5, "QPSK"
    if varied and rng.random() < 0.5:
        rate = waveforms.nearby_quick_rate(carrier.symbol_rate * np.exp(rng.uniform(-3.2, -0.6)))
        name = str(rng.choice(waveforms.MODULATIONS))
    half = rate * (1 + carrier.rolloff) / 2
    center = carrier.center + rng.uniform(-1, 1) * (carrier.width / 2 - half)
    return (
        center - half,
        center + half,
        lambda rng: waveforms.plain_carrier(rng, name, rate, carrier.rolloff, center),
    )


def _tone(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    away = rng.uniform(0.01 * carrier.symbol_rate, carrier.width / 2)
    frequency = carrier.center + rng.choice([-1, 1]) * away
    if varied and rng.random() < 0.2:  # an unsteady oscillator
        wander = carrier.symbol_rate * 10 ** rng.uniform(-4.5, -3)
        return (
            frequency,
            frequency,
            lambda rng: waveforms.sweep(rng, frequency - wander, frequency + wander, 5e4, True),
        )
    return frequency, frequency, lambda rng: waveforms.tone(rng, frequency)


def _period(carrier: Carrier, rng: np.random.Generator, shortest: float, varied: bool) -> float:
    """In input samples; the benchmark's range is given at 2.5 samples a symbol."""
    samples = (
        np.exp(rng.uniform(np.log(400), np.log(16000))) if varied else rng.uniform(shortest, 8000)
    )
    return float(samples / (2.5 * carrier.symbol_rate))


def _sweep(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    varied = varied and rng.random() < 0.35
    span = carrier.width * rng.uniform(0.2 if varied else 0.5, 1)
    lower = carrier.center - carrier.width / 2 + rng.uniform(0, carrier.width - span)
    first, last = rng.permutation([lower, lower + span])
    period, triangle = _period(carrier, rng, 1000, varied), varied and rng.random() < 0.3
    return lower, lower + span, lambda rng: waveforms.sweep(rng, first, last, period, triangle)


def _pulsed(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    varied = varied and rng.random() < 0.4
    duty = rng.uniform(0.02, 0.35) if varied else rng.uniform(0.05, 0.2)
    width = carrier.width * (rng.uniform(0.3, 1) if varied else 1)
    center = carrier.center + rng.uniform(-0.5, 0.5) * (carrier.width - width)
    period = _period(carrier, rng, 2000, varied)
    return (
        center - width / 2,
        center + width / 2,
        lambda rng: waveforms.gated(rng, waveforms.band_noise(rng, center, width), period, duty),
    )


def _wideband(carrier: Carrier, rng: np.random.Generator, varied: bool) -> Shape:
    is_ofdm, scale = rng.random() < 0.5, np.float32(carrier.width**-0.5)

    def waveform(rng: np.random.Generator) -> Chunks:
        noise = (waveforms.white_noise(rng, len(time)) for time in waveforms.positions())
        return (chunk * scale for chunk in (waveforms.ofdm(rng, 1) if is_ofdm else noise))

    return -0.5, 0.5, waveform


_SHAPES = dict(zip(KIND_OF, (_same_width, _narrow, _tone, _sweep, _pulsed, _wideband), strict=True))


def draw_interferer(
    name: str,
    carrier: Carrier,
    inr_db: float,
    start: int,
    count: int,
    rng: np.random.Generator,
    varied: bool = False,
) -> Interferer:
    """One of the benchmark's interferers or, if `varied`, one from wider ranges."""
    return Interferer(name, inr_db, start, count, *_SHAPES[name](carrier, rng, varied))
