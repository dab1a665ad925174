# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's equation 4: what the station receives at a step."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from agon_lab.simulation import waveforms
from agon_lab.simulation.benchmark import SNAPSHOT_SAMPLES
from agon_lab.simulation.interferers import Interferer
from agon_lab.simulation.link import Link, Receiver, simulate
from agon_lab.simulation.transmitter import Carrier
from agon_lab.simulation.waveforms import Chunks, Samples

from .scenario import Scenario
from .steps import Steps

# A link with less of the interference than this joins the crowd, whose sum is near Gaussian.
_OWN_WAVEFORM_DB = -10


def draw_snapshots(
    steps: Steps,
    step: int,
    seed: int,
    snapshots: int = 1,
    modulations: Sequence[str] | None = None,
) -> tuple[Samples, str]:
    """Consecutive snapshots of one step, end to end, and the wanted carrier's modulation.

    The noise has unit variance. `modulations` replaces the scenario's, for every satellite.
    """
    if not steps.served[step]:
        raise ValueError(f"no wanted satellite is in view at step {step}")
    rng = np.random.default_rng([seed, step])
    modulations = modulations or steps.scenario.modulations
    carrier = wanted_carrier(steps.scenario, modulations, rng)
    cnr_db, count = float(steps.cnr_db[step]), snapshots * SNAPSHOT_SAMPLES
    unit_noise = Receiver(gain_db=10 * np.log10(1 + carrier.width * 10 ** (cnr_db / 10)))
    interferers = interferers_at(steps, step, carrier, range(count), modulations, rng)
    chunks = simulate(Link(carrier, cnr_db, receiver=unit_noise), interferers, count, rng)
    return np.concatenate(list(chunks)), carrier.modulation


def wanted_carrier(
    scenario: Scenario, modulations: Sequence[str], rng: np.random.Generator
) -> Carrier:
    """It fills half the sampled band, at the centre: the receiver follows its Doppler."""
    symbol_rate = 0.5 / (1 + scenario.rolloff)
    return Carrier(str(rng.choice(modulations)), symbol_rate, scenario.rolloff)


def interferers_at(
    steps: Steps,
    step: int,
    like: Carrier,
    span: range,
    modulations: Sequence[str],
    rng: np.random.Generator,
) -> list[Interferer]:
    """The strongest links as carriers, and the rest as one noise of a carrier's spectrum."""
    levels_db = steps.link_inr_db[step]
    shifts = steps.link_doppler_hz[step] / steps.scenario.sample_rate_hz
    powers = 10 ** (levels_db / 10)
    apart = levels_db > steps.inr_db[step] + _OWN_WAVEFORM_DB
    apart[-1] = False
    links = [(powers[i], shifts[i], str(rng.choice(modulations))) for i in np.flatnonzero(apart)]
    if crowd := powers[~apart].sum():
        links.append((crowd, np.average(shifts[~apart], weights=powers[~apart]), ""))
    return [
        Interferer(
            name="same-width",
            inr_db=10 * np.log10(power),
            start=span.start,
            count=len(span),
            lower=shift - like.width / 2,
            upper=shift + like.width / 2,
            waveform=partial(_waveform, like, modulation, shift),
        )
        for power, shift, modulation in links
        if abs(shift) < 0.5  # Doppler takes the others out of the sampled band
    ]


def _waveform(like: Carrier, modulation: str, shift: float, rng: np.random.Generator) -> Chunks:
    if modulation:
        return waveforms.plain_carrier(rng, modulation, like.symbol_rate, like.rolloff, shift)
    pulse = waveforms.root_raised_cosine(like.rolloff)
    crowd = waveforms.shaped(partial(waveforms.white_noise, rng), like.symbol_rate, pulse, 0)
    return waveforms.shifted(crowd, shift, 0)
