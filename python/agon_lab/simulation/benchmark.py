# SPDX-License-Identifier: GPL-3.0-or-later
"""The carrier benchmark: its links, and the nuisances that must raise no event."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from . import waveforms
from .link import Course, Extra, Link, Receiver
from .transmitter import Carrier

SAMPLE_RATE_HZ = 100e6
SNAPSHOT_SAMPLES = 16384
LOWEST_CNR_DB = dict(zip(waveforms.MODULATIONS, (10, 10, 14, 15, 18, 22), strict=True))
# Not the name that `agon detect --annotate` signs with, since it replaces what bears that one.
GENERATOR = "gr-agon simulate"


def draw_link(
    rng: np.random.Generator, modulation: str | None = None, highest_cnr_db: float = 30
) -> Link:
    modulation = modulation or str(rng.choice(waveforms.MODULATIONS))
    carrier = Carrier(
        modulation, center=rng.uniform(-0.005, 0.005), code_rate_index=int(rng.integers(30))
    )
    cnr_db = rng.uniform(LOWEST_CNR_DB[modulation], highest_cnr_db)
    return Link(carrier, cnr_db, receiver=Receiver(gain_db=rng.uniform(-40, 0)))


def random_phase(rng: np.random.Generator, level_db: float) -> complex:
    return complex(10 ** (level_db / 20) * np.exp(2j * np.pi * rng.random()))


def neighbour(carrier: Carrier, side: int, guard: float, rate: float, level_db: float) -> Extra:
    """A QPSK carrier that stays `guard` outside the wanted one's band."""
    center = carrier.center + side * (carrier.width / 2 + guard + 0.6 * rate)
    return Extra(lambda rng: waveforms.plain_carrier(rng, "QPSK", rate, 0.2, center), level_db)


def with_nuisance(link: Link, name: str, start: int, count: int, rng: np.random.Generator) -> Link:
    """Adds one nuisance. Those that happen do so in `count` samples from `start`; the fixed
    ones are there from the first sample, as they are while a profile is learned."""

    def course(*points: tuple[float, float]) -> Course:
        return tuple((start + share * count, level_db) for share, level_db in points)

    def on_carrier(**changes: object) -> Link:
        return replace(link, carrier=replace(link.carrier, **changes))  # type: ignore[arg-type]

    def on_receiver(**changes: object) -> Link:
        return replace(link, receiver=replace(link.receiver, **changes))  # type: ignore[arg-type]

    moment = rng.uniform(0.2, 0.4)
    step = moment + 1 / count
    fade = course(
        (moment, 0), (moment + rng.choice([1 / count, 0.02, 0.2]), -6), (0.7, -6), (0.9, 0)
    )
    others = [
        m
        for m, need in LOWEST_CNR_DB.items()
        if need <= link.cnr_db and m != link.carrier.modulation
    ]
    band = np.linspace(-0.5, 0.5, 65)
    ripple_db = (
        0.5 * np.sin(2 * np.pi * (band * rng.uniform(2, 6) + rng.random())) - 10 * (2 * band) ** 8
    )
    beside = neighbour(link.carrier, rng.choice([-1, 1]), 0.01, 0.125, link.cnr_db - 5)
    depth_db = -link.cnr_db - 15
    nuisances: dict[str, Callable[[], Link]] = {
        "fade": lambda: replace(link, fade=fade),
        "fade-agc": lambda: replace(on_receiver(agc=True), fade=fade),
        "gain-step": lambda: on_receiver(
            gain_course=course((moment, 0), (step, rng.choice([-10, 10])))
        ),
        "pass": lambda: replace(
            link, fade=course((0, 0), (0.1, depth_db), (0.5, 0), (0.6, 0), (1, depth_db))
        ),
        "drift": lambda: on_carrier(drift=rng.choice([-0.005, 0.005]) / (start + count)),
        "phase-noise": lambda: on_carrier(phase_walk_rad=0.004, phase_jitter_rad=0.015),
        "echo": lambda: on_carrier(echoes=((rng.uniform(0.5, 8), random_phase(rng, -15)),)),
        "modulation-change": lambda: on_carrier(
            later_modulations=((round(start + moment * count), str(rng.choice(others))),)
        ),
        "dvb-s2": lambda: on_carrier(frame_symbols=13338, pilots=True),
        "compression": lambda: on_carrier(compression=0.04 + 0.02j),
        "ripple": lambda: on_receiver(passband_db=tuple(ripple_db)),
        "dc-spike": lambda: on_receiver(dc=random_phase(rng, -12)),
        "iq-imbalance": lambda: on_receiver(image=random_phase(rng, -25)),
        "8-bit": lambda: on_receiver(bits=8),
        "neighbour": lambda: replace(
            link, extras=(replace(beside, course=course((moment, -80), (step, 0))),)
        ),
    }
    return nuisances[name]()


NUISANCES = (
    "fade", "fade-agc", "gain-step", "pass", "drift", "phase-noise", "echo", "modulation-change",
    "dvb-s2", "compression", "ripple", "dc-spike", "iq-imbalance", "8-bit", "neighbour",
)  # fmt: skip
