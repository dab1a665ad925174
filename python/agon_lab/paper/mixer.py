# SPDX-License-Identifier: GPL-3.0-or-later
"""Endless examples for the shipped `paper` model, mixed from banks of waveforms.

An image takes 64 kB and is mostly noise, so a stored set would be large and soon memorised.
Summing random stretches of ready waveforms gives a new one in a seventh of a millisecond.
"""

from dataclasses import replace

import numpy as np
from scipy import fft

from agon_lab.paper.image import pwvd_tokens
from agon_lab.simulation import waveforms
from agon_lab.simulation.benchmark import (
    LOWEST_CNR_DB,
    SNAPSHOT_SAMPLES,
    random_phase,
    with_nuisance,
)
from agon_lab.simulation.interferers import KIND_OF, KINDS, draw_interferer
from agon_lab.simulation.link import Link
from agon_lab.simulation.transmitter import Carrier, transmit
from agon_lab.simulation.waveforms import MODULATIONS, Samples, Stream
from agon_lab.training.examples import NO_LABEL, Examples

_STORED_SAMPLES = SNAPSHOT_SAMPLES + 4096
_ROLLOFFS = (0.1, 0.15, 0.2, 0.2, 0.25, 0.25, 0.25, 0.25, 0.25, 0.35, 0.35, 0.5)
_FAULTS = ("phase-noise", "echo", "dvb-s2", "compression")
# The share of each interferer, and the highest C/I at which it is taught. Weaker ones do not show
# in this image, and would only be label noise. Wideband is left out: it looks like a fade.
_INTERFERERS = {
    "same-width": (0.56, 12),
    "narrow": (0.11, 14),
    "tone": (0.11, 18),
    "sweep": (0.11, 12),
    "pulsed": (0.11, 14),
}
_LOWEST_CIR_DB, _LOWEST_INR_DB = -3, 2


def _draw_carrier(modulation: str, rng: np.random.Generator) -> Carrier:
    # The blocks centre the carrier; whoever feeds the model directly may not.
    center = rng.uniform(-0.006, 0.006) * rng.choice([1, 0.002])
    carrier = Carrier(modulation, 0.4, float(rng.choice(_ROLLOFFS)), center, int(rng.integers(30)))
    if rng.random() < 0.75:
        return carrier
    link = Link(replace(carrier, filter_symbols=int(rng.integers(8, 30))), 30)
    return with_nuisance(link, str(rng.choice(_FAULTS)), 0, _STORED_SAMPLES, rng).carrier


def _draw_noise(rng: np.random.Generator) -> Samples:
    """White, or cut off near the edges as a receiver's filter and the blocks' resampler do."""
    edge = rng.choice([1, 0.5, rng.uniform(0.38, 0.5)])
    gains = np.clip((edge - np.abs(fft.fftfreq(_STORED_SAMPLES))) / 0.1 + 0.5, 0, 1)
    spectrum = waveforms.white_noise(rng, _STORED_SAMPLES) * gains
    return np.asarray(fft.ifft(spectrum, norm="ortho"), np.complex64)


class Mixer:
    """Holds `size` carriers, as many interferers, and a quarter as many stretches of noise."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._carriers, self._interferers = [], []
        shares = [share for share, _ in _INTERFERERS.values()]
        for index in range(size):
            carrier = _draw_carrier(MODULATIONS[index % len(MODULATIONS)], rng)
            self._carriers.append((carrier, Stream(transmit(carrier, rng)).read(_STORED_SAMPLES)))
            name = str(rng.choice(list(_INTERFERERS), p=shares))
            interferer = draw_interferer(name, carrier, 0, 0, 0, rng, varied=rng.random() < 0.3)
            self._interferers.append((name, Stream(interferer.waveform(rng)).read(_STORED_SAMPLES)))
        self._noises = [_draw_noise(rng) for _ in range(size // 4 + 1)]

    def _snapshot(self, interfered: bool, rng: np.random.Generator) -> tuple[Samples, int, int]:
        """The samples, the kind of interferer, and the modulation."""

        def stretch(stored: Samples, level_db: float) -> Samples:
            start = rng.integers(_STORED_SAMPLES - SNAPSHOT_SAMPLES)
            return stored[start : start + SNAPSHOT_SAMPLES] * random_phase(rng, level_db)

        carrier, wanted = self._carriers[rng.integers(len(self._carriers))]
        cnr_db = rng.uniform(
            LOWEST_CNR_DB[carrier.modulation] - 4, 42 if rng.random() < 0.2 else 30
        )
        noise = self._noises[rng.integers(len(self._noises))]
        samples = stretch(wanted, 0) + stretch(noise, -cnr_db - 10 * np.log10(carrier.width))
        kind = NO_LABEL
        if interfered:
            name, unwanted = self._interferers[rng.integers(len(self._interferers))]
            highest_cir_db = min(_INTERFERERS[name][1], cnr_db - _LOWEST_INR_DB)
            samples += stretch(unwanted, -rng.uniform(_LOWEST_CIR_DB, highest_cir_db))
            kind = KINDS.index(KIND_OF[name])
        return samples, kind, MODULATIONS.index(carrier.modulation)

    def draw(self, count: int, rng: np.random.Generator, all_clean: bool = False) -> Examples:
        """Clean and interfered in turn, unless `all_clean`."""
        interfered = (np.arange(count) % 2 == 1) & (not all_clean)
        drawn = [self._snapshot(each, rng) for each in interfered]
        snapshots, kinds, modulations = zip(*drawn, strict=True)
        tokens = [pwvd_tokens(snapshot) for snapshot in snapshots]
        return Examples.of_images(tokens, interfered, kinds, modulations)
