# SPDX-License-Identifier: GPL-3.0-or-later
"""The transponder benchmark: five DVB-S2 carriers at their least spacing in 36 MHz."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from . import waveforms
from .benchmark import LOWEST_CNR_DB, SNAPSHOT_SAMPLES
from .interferers import Interferer
from .link import STEADY, Course, Extra, Link, Receiver, simulate
from .transmitter import HEADER_SYMBOLS, PILOT_SPACING_SYMBOLS, PILOT_SYMBOLS, Carrier
from .waveforms import Chunks, Samples, Stream

SAMPLE_RATE_HZ = 45e6
WIDTH = 36e6 / SAMPLE_RATE_HZ
CARRIERS = 5
RECEIVER = Receiver(gain_db=-35)  # keeps peaks inside ±1
_FRAME_BITS = 64800
_BITS_A_SYMBOL = {"QPSK": 2, "8PSK": 3, "16APSK": 4, "32APSK": 5}


@dataclass(frozen=True)
class Occupant:
    """A carrier of the transponder. With several ``modulations``, each frame draws one."""

    carrier: Carrier
    cnr_db: float
    modulations: tuple[str, ...]
    course: Course = STEADY

    @property
    def power_db(self) -> float:
        """Over the noise in the whole sampled band."""
        return self.cnr_db + 10 * float(np.log10(self.carrier.width))

    @property
    def snapshot_samples(self) -> int:
        return round(SNAPSHOT_SAMPLES * Carrier().symbol_rate / self.carrier.symbol_rate)


def draw_transponder(rng: np.random.Generator) -> list[Occupant]:
    """The strongest carrier first, as the detector numbers them."""
    rolloffs = rng.choice([0.05, 0.1, 0.15, 0.2], CARRIERS)
    rates: np.ndarray = np.zeros(CARRIERS)
    while rates.min() < 2.03e6 / SAMPLE_RATE_HZ or rates.max() > 9.9e6 / SAMPLE_RATE_HZ:
        rates = rng.uniform(2, 10, CARRIERS)
        rates *= WIDTH / (rates * (1 + rolloffs)).sum()
    rates = np.array([waveforms.nearby_quick_rate(rate) for rate in rates])
    widths = rates * (1 + rolloffs)
    centers = np.cumsum(widths) - widths / 2 - widths.sum() / 2
    adaptive = rng.integers(CARRIERS)
    occupants = []
    for index in range(CARRIERS):
        cnr_db = rng.uniform(LOWEST_CNR_DB["8PSK"] if index == adaptive else 8, 20)
        names = [name for name in _BITS_A_SYMBOL if name == "QPSK" or LOWEST_CNR_DB[name] <= cnr_db]
        if index != adaptive:
            names = [str(rng.choice(names))]
        carrier = Carrier(
            names[0],
            float(rates[index]),
            float(rolloffs[index]),
            float(centers[index]),
            code_rate_index=int(rng.integers(30)),
            pilots=bool(rng.integers(2)),
        )
        occupants.append(Occupant(carrier, cnr_db, tuple(names)))
    return sorted(occupants, key=lambda occupant: -occupant.power_db)


def adjacent_pairs(occupants: Iterable[Occupant]) -> list[tuple[Occupant, Occupant]]:
    return list(pairwise(sorted(occupants, key=lambda each: each.carrier.center)))


def draw_between(
    name: str, pair: tuple[Occupant, Occupant], inr_db: float, start: int, count: int
) -> Interferer:
    """A `tone` where two carriers meet, or a `narrow` one there, half as wide as the narrower."""
    below, above = (each.carrier for each in pair)
    center = (below.center + below.width / 2 + above.center - above.width / 2) / 2
    if name == "tone":
        tone = partial(waveforms.tone, frequency=center)
        return Interferer(name, inr_db, start, count, center, center, tone)
    rate = waveforms.nearby_quick_rate(min(below.symbol_rate, above.symbol_rate) / 2)
    waveform = partial(
        waveforms.plain_carrier, modulation="QPSK", symbol_rate=rate, rolloff=0.2, center=center
    )
    return Interferer(
        name, inr_db, start, count, center - 0.6 * rate, center + 0.6 * rate, waveform
    )


def _frames(occupant: Occupant, rng: np.random.Generator) -> Iterator[Samples]:
    def symbols(name: str, count: int) -> Samples:
        points = waveforms.constellation(name, occupant.carrier.code_rate_index)
        return waveforms.random_symbols(rng, points)(count)

    while True:
        name = str(rng.choice(occupant.modulations))
        payload = symbols(name, _FRAME_BITS // _BITS_A_SYMBOL[name])
        if occupant.carrier.pilots:
            blocks = np.arange(PILOT_SPACING_SYMBOLS, len(payload), PILOT_SPACING_SYMBOLS)
            places = blocks.repeat(PILOT_SYMBOLS)
            payload = np.insert(payload, places, symbols("QPSK", len(places)))
        # π/2-BPSK, on the diagonals.
        header = symbols("BPSK", HEADER_SYMBOLS) * waveforms.turn(
            np.arange(HEADER_SYMBOLS) % 2 / 4 + 1 / 8
        )
        yield np.concatenate([header, payload])


def _transmit(occupant: Occupant, rng: np.random.Generator) -> Chunks:
    carrier, frames = occupant.carrier, Stream(_frames(occupant, rng))
    frames.read(int(rng.integers(_FRAME_BITS // 2)))
    pulse = waveforms.root_raised_cosine(carrier.rolloff)
    baseband = waveforms.shaped(frames.read, carrier.symbol_rate, pulse, rng.random())
    return waveforms.shifted(baseband, carrier.center, rng.random())


def simulate_transponder(
    occupants: Iterable[Occupant],
    interferers: Iterable[tuple[Occupant, Interferer]],
    count: int,
    rng: np.random.Generator,
    receiver: Receiver = RECEIVER,
    fade: Course = STEADY,
) -> Chunks:
    """An interferer's INR divides by the noise in the band of the carrier paired with it."""
    # A link whose own carrier is off, and as wide as the band, takes levels over the band's noise.
    nothing = Carrier("OFDM", symbol_rate=1, rolloff=0)
    extras = tuple(
        Extra(partial(_transmit, each), each.power_db, each.course, fades_with_carrier=True)
        for each in occupants
    )
    in_band_terms = (
        replace(each, inr_db=each.inr_db + victim.power_db - victim.cnr_db)
        for victim, each in interferers
    )
    return simulate(Link(nothing, -np.inf, fade, extras, receiver), in_band_terms, count, rng)
