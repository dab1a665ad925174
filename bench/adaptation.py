# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the captures of a station whose fault no training station has, for docs/adapting.md.

A switching regulator modulates the phase of its down-converter's oscillator, as deeply as the
regulator's load is high. That puts faint copies of the carrier, of changing strength, beside it.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from agon_dsp.recordings import write_sigmf
from agon_lab.simulation.benchmark import GENERATOR, SAMPLE_RATE_HZ, SNAPSHOT_SAMPLES
from agon_lab.simulation.interferers import Interferer, draw_interferer
from agon_lab.simulation.link import Link, Receiver, simulate
from agon_lab.simulation.transmitter import Carrier
from agon_lab.simulation.waveforms import Chunks, turn

LINK = Link(Carrier("8PSK", center=0.002), cnr_db=20, receiver=Receiver(gain_db=-15))
RIPPLE_CYCLES = 0.021  # 2.1 MHz
DEPTH_RAD = (0.02, 0.09)  # peak
INR_DB = {"same-width": -8, "narrow": -11, "tone": -19, "sweep": -9, "pulsed": -10}


def received(
    link: Link, interferers: Sequence[Interferer], snapshots: int, rng: np.random.Generator
) -> Chunks:
    count = snapshots * SNAPSHOT_SAMPLES
    load_times = np.arange(0, count + SNAPSHOT_SAMPLES, 1.7 * SNAPSHOT_SAMPLES)
    depths_rad, position = rng.uniform(*DEPTH_RAD, len(load_times)), 0
    for chunk in simulate(link, interferers, count, rng):
        time = np.arange(position, position := position + len(chunk))
        phase_rad = np.interp(time, load_times, depths_rad) * turn(RIPPLE_CYCLES * time).real
        yield chunk * turn(phase_rad / (2 * np.pi))


def write_capture(path: Path, snapshots: int, bursts: int, seed: int, link: Link = LINK) -> Path:
    """Each burst lasts 8 snapshots, and passes through the fault as the carrier does."""
    rng, length = np.random.default_rng(seed), 8 * SNAPSHOT_SAMPLES
    interferers = [
        draw_interferer(name, LINK.carrier, inr_db, start * SNAPSHOT_SAMPLES, length, rng)
        for burst in range(bursts)
        for name, inr_db in [list(INR_DB.items())[burst % len(INR_DB)]]
        for start in [(2 * burst + 1) * snapshots // (2 * bursts)]
    ]
    annotations = [
        {
            "core:sample_start": each.start,
            "core:sample_count": each.count,
            "core:label": each.name,
            "core:generator": GENERATOR,
        }
        for each in interferers
    ]
    chunks = received(link, interferers, snapshots, rng)
    return write_sigmf(path, chunks, SAMPLE_RATE_HZ, annotations=annotations)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print(write_capture(arguments.folder / "station", 2048, 0, 3 * arguments.seed))
    print(write_capture(arguments.folder / "later", 6000, 125, 3 * arguments.seed + 1))
    course = ((0, 0), (500, -5), (700, -5), (1500, 3), (2000, 0))
    faded = replace(LINK, fade=tuple((at * SNAPSHOT_SAMPLES, db) for at, db in course))
    print(write_capture(arguments.folder / "faded", 2000, 0, 3 * arguments.seed + 2, faded))
