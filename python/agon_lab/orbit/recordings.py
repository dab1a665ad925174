# SPDX-License-Identifier: GPL-3.0-or-later
"""A simulation as files: its table, the parts of the split, and a pass to replay."""

import csv
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from agon_dsp.recordings import write_sigmf
from agon_lab.simulation.benchmark import GENERATOR, SNAPSHOT_SAMPLES
from agon_lab.simulation.link import Link, Receiver, simulate
from agon_lab.simulation.waveforms import Chunks, Samples

from .signals import draw_snapshots, interferers_at, wanted_carrier
from .split import Part
from .steps import Steps

PASS_REACH_STEPS = 15  # on each side; a geostationary satellite never hands over
_PASS_GAIN_DB = -15.0  # keeps peaks inside ±1
_PASS_SEEDS = 301
_COLUMNS = (
    "elevation_deg", "range_km", "doppler_hz", "cnr_db", "visible_links", "inr_db", "epfd_db",
    "off_axis_deg",
)  # fmt: skip


def write_table(steps: Steps, path: Path) -> None:
    """A cell is empty where its value is not defined."""
    start = steps.scenario.start
    assert start is not None
    values = np.column_stack([getattr(steps, name) for name in _COLUMNS])
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["step", "time", "wanted", *_COLUMNS, "label"])
        for step, (time_s, wanted, row, label) in enumerate(
            zip(steps.time_s, steps.wanted, values, steps.label, strict=True)
        ):
            name = steps.wanted_names[wanted] if wanted >= 0 else ""
            table.writerow(
                [
                    step,
                    (start + timedelta(seconds=time_s)).isoformat().replace("+00:00", "Z"),
                    # A spreadsheet would run a catalogue's name that began like a formula.
                    f"'{name}" if name.startswith(tuple("=+-@")) else name,
                    *(f"{value:.7g}" if np.isfinite(value) else "" for value in row),
                    int(label) if wanted >= 0 else "",
                ]
            )


def write_part(steps: Steps, part: Part, path: Path) -> None:
    """Its snapshots end to end, each with one annotation. They do not join into one signal."""
    annotations: list[dict[str, Any]] = []

    def snapshots() -> Chunks:
        for row, (step, seed) in enumerate(zip(part.step, part.seed, strict=True)):
            samples, modulation = draw_snapshots(steps, step, seed)
            annotations.append(_annotation(steps, step, row, len(samples), modulation))
            yield samples

    _write(steps, path, snapshots(), "Separate snapshots of the orbit benchmark", annotations)


def pass_around(steps: Steps, step: int) -> range:
    """The steps about this one that the same satellite serves."""
    if not (step < len(steps) and steps.served[step]):
        raise ValueError(f"there is no step {step} with a wanted satellite in view")
    others = np.flatnonzero(steps.wanted != steps.wanted[step])
    return range(
        max(others[others < step].max(initial=-1) + 1, step - PASS_REACH_STEPS),
        min(others[others > step].min(initial=len(steps)), step + PASS_REACH_STEPS + 1),
    )


def write_pass(
    steps: Steps, span: range, snapshots: int, seed: int, path: Path, reference_path: Path
) -> None:
    """One unbroken carrier that dwells for `snapshots` on each step. The reference is the same
    link with no interferer, and other symbols and noise: a profile can be learned from it."""
    rng = np.random.default_rng([_PASS_SEEDS, seed])
    modulations, dwell = steps.scenario.modulations, snapshots * SNAPSHOT_SAMPLES
    carrier = wanted_carrier(steps.scenario, modulations, rng)
    top_db = float(steps.cnr_db[span].max())
    fade = tuple(((i + 0.5) * dwell, steps.cnr_db[step] - top_db) for i, step in enumerate(span))
    link = Link(carrier, top_db, fade, receiver=Receiver(gain_db=_PASS_GAIN_DB))
    interferers = [
        interferer
        for i, step in enumerate(span)
        for interferer in interferers_at(
            steps, step, carrier, range(i * dwell, (i + 1) * dwell), modulations, rng
        )
    ]
    annotations = [
        _annotation(steps, step, i, dwell, carrier.modulation) for i, step in enumerate(span)
    ]
    name = f"Simulated pass of {steps.wanted_names[steps.wanted[span.start]]}"
    count = len(span) * dwell
    _write(steps, path, simulate(link, interferers, count, rng), name, annotations)
    _write(steps, reference_path, simulate(link, [], count, rng), f"{name}, undisturbed", [])


def _annotation(steps: Steps, step: int, slot: int, count: int, modulation: str) -> dict[str, Any]:
    known = {
        f"agon:{name}": round(float(value), 3)
        for name in ("cnr_db", "inr_db", "epfd_db", "off_axis_deg")
        if np.isfinite(value := getattr(steps, name)[step])
    }
    return {
        "core:sample_start": slot * count,
        "core:sample_count": count,
        "core:label": "same-width"
        if steps.epfd_db[step] > steps.scenario.epfd_limit_db
        else "clean",
        "core:generator": GENERATOR,
        "agon:step": int(step),
        "agon:modulation": modulation,
        **known,
    }


def _write(
    steps: Steps,
    path: Path,
    chunks: Iterable[Samples],
    name: str,
    annotations: list[dict[str, Any]],
) -> None:
    scenario = steps.scenario
    description = f"{name}. A step is labelled clean while its EPFD is within the limit."
    center_hz = scenario.frequency_ghz * 1e9
    write_sigmf(path, chunks, scenario.sample_rate_hz, center_hz, description, annotations, True)
