# SPDX-License-Identifier: GPL-3.0-or-later
"""The orbit benchmark's parts, the shifted sets around it, and their images."""

import math
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from agon_lab.network.config import PAPER
from agon_lab.orbit.budget import simulate_steps
from agon_lab.orbit.fleets import gather_fleets
from agon_lab.orbit.scenario import load_scenario
from agon_lab.orbit.signals import draw_snapshots
from agon_lab.orbit.split import PAPER_COUNTS, Part, split_steps
from agon_lab.orbit.steps import Steps
from agon_lab.paper.image import pwvd_tokens
from agon_lab.paper.study import Snapshots
from agon_lab.simulation.waveforms import MODULATIONS, Samples
from agon_lab.training.examples import Examples
from agon_lab.training.trainer import print_to_stderr

MAIN = "Ku band"
SCENARIOS: dict[str, dict[str, Any]] = {
    MAIN: {},
    "C band": {"band": "C"},
    "Ka band": {"band": "Ka"},
    "unseen constellation": {"wanted": "starlink", "interfering": ["oneweb"]},
    "other scenario": {"name_or_file": "ngso-gso"},
}
SEEN_MODULATIONS, UNSEEN_MODULATIONS = MODULATIONS[:4], MODULATIONS[4:]
BY_INR, BY_ANGLE = "INR", "off-axis angle"
INR_LEVELS_DB = (-25, -20, -15, -10, -5, 0, 8, 15, 25)
ANGLE_EDGES_DEG = (0, 2, 5, 10, 20, 180)
CLEAN_REFERENCE_SNAPSHOTS = 200  # from which a station's level, and its profile, are learned
_SHIFTED_SHARE = 0.5  # of the size of the test part
_SNAPSHOTS_A_POINT = 200  # at the paper's scale

Result = TypeVar("Result")


def on_every_core(work: Callable[[int], Result], count: int) -> list[Result]:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, range(count)))


class Skies:
    """Each scenario's table of steps, simulated once and kept in `folder`."""

    def __init__(self, catalogues: Sequence[Path], folder: Path) -> None:
        self._catalogues, self._folder = catalogues, folder
        self._loaded: dict[str, Steps] = {}

    def checksum(self) -> int:
        """Of the satellites that fly. It refuses a bad catalogue before any long work."""
        fleets = gather_fleets(load_scenario(), self._catalogues)
        listed = [(each.name, each.epoch) for each in fleets.wanted + fleets.interfering]
        return zlib.crc32(repr(listed).encode())

    def __getitem__(self, name: str) -> Steps:
        if name not in self._loaded:
            path = self._folder / f"{name}.npz"
            if not path.exists():
                print_to_stderr(f"simulating the orbits: {name}")
                steps = simulate_steps(load_scenario(**SCENARIOS[name]), self._catalogues)
                for warning in steps.warnings:
                    print_to_stderr(f"warning: {warning}")
                self._folder.mkdir(parents=True, exist_ok=True)
                steps.save(path)
            self._loaded[name] = Steps.load(path)
        return self._loaded[name]


@dataclass(frozen=True)
class Case:
    """Rows to draw. Those of a sweep take its points in turn, so any first few cover them all."""

    scenario: str
    rows: Part
    tables: Sequence[Steps]  # one for each group
    group: NDArray[np.int8]
    modulations: Sequence[str] | None

    def __len__(self) -> int:
        return len(self.rows)

    def draw(self, row: int, snapshots: int = 1) -> tuple[Samples, str]:
        steps, step, seed = self.tables[self.group[row]], self.rows.step[row], self.rows.seed[row]
        return draw_snapshots(steps, int(step), int(seed), snapshots, self.modulations)


def _at_inr(steps: Steps, inr_db: float) -> Steps:
    """Every interferer is moved alike, so that together they have this INR."""
    with np.errstate(invalid="ignore"):  # at steps with no interferer, which are not drawn
        links_db = steps.link_inr_db + (inr_db - steps.inr_db)[:, None]
    return replace(steps, inr_db=np.full(len(steps), inr_db), link_inr_db=links_db)


class OrbitData:
    """With `shift_modulations`, the test part has only modulations that the others lack."""

    config = PAPER

    def __init__(self, skies: Skies, seed: int, scale: float, shift_modulations: bool) -> None:
        self._skies, self._seed, self._scale = skies, seed, scale
        self._shift_modulations = shift_modulations
        self._parts: dict[str, Snapshots] = {}
        self._levels: dict[str, tuple[float, float]] = {}

    def case(self, name: str) -> Case:
        if name in (BY_INR, BY_ANGLE):
            return self._sweep(name)
        if name in PAPER_COUNTS:
            return self._plain(MAIN, name, self._scale)
        return self._plain(name, "test", self._scale * _SHIFTED_SHARE)

    def clean_reference(self, scenario: str) -> Case:
        """Some of the scenario's own training part."""
        count = min(CLEAN_REFERENCE_SNAPSHOTS, PAPER_COUNTS["training"][0] * self._scale)
        return self._plain(scenario, "training", count / PAPER_COUNTS["training"][0])

    def _plain(self, scenario: str, part: str, scale: float) -> Case:
        steps, modulations = self._skies[scenario], None
        if self._shift_modulations:
            modulations = UNSEEN_MODULATIONS if part == "test" else SEEN_MODULATIONS
        rows = split_steps(steps, self._seed, scale)[part]
        return Case(scenario, rows, [steps], np.zeros(len(rows), np.int8), modulations)

    @cached_property
    def _test_pool(self) -> Part:
        """Enough rows to hold every step of the test part."""
        steps = self._skies[MAIN]
        return split_steps(steps, self._seed, len(steps) / min(PAPER_COUNTS["test"]))["test"]

    def _sweep(self, name: str) -> Case:
        steps, pool = self._skies[MAIN], self._test_pool
        if name == BY_INR:
            # Clean steps, so that nothing but the interference differs from the clean test rows.
            clean = np.flatnonzero(~pool.label & np.isfinite(steps.inr_db[pool.step]))
            choices = dict(enumerate(np.array_split(clean, len(INR_LEVELS_DB))))
            tables = [_at_inr(steps, level_db) for level_db in INR_LEVELS_DB]
        else:
            zones = np.digitize(steps.off_axis_deg[pool.step], ANGLE_EDGES_DEG[1:-1])
            choices = {
                zone: np.flatnonzero(pool.label & (zones == zone))
                for zone in np.unique(zones[pool.label])
            }
            tables = [steps] * len(ANGLE_EDGES_DEG)
        turns = range(math.ceil(_SNAPSHOTS_A_POINT * self._scale))
        group, rows = np.array(
            [
                (key, each[turn])
                for turn in turns
                for key, each in choices.items()
                if turn < len(each)
            ]
        ).T
        part = replace(pool[rows], label=np.ones(len(rows), bool))
        return Case(MAIN, part, tables, group.astype(np.int8), None)

    def _level(self, scenario: str) -> tuple[float, float]:
        """The mean and standard deviation of clean images, by which all are normalised."""
        if scenario not in self._levels:
            case = self.clean_reference(scenario)
            images = np.array(on_every_core(lambda row: pwvd_tokens(case.draw(row)[0]), len(case)))
            self._levels[scenario] = float(images.mean()), float(images.std())
        return self._levels[scenario]

    def part(self, name: str) -> Snapshots:
        if name not in self._parts:
            self._parts[name] = self._images(name)
        return self._parts[name]

    def _images(self, name: str) -> Snapshots:
        case = self.case(name)
        print_to_stderr(f"drawing {len(case):,} snapshots: {name}")
        mean, deviation = self._level(case.scenario)
        tokens = np.empty((len(case), PAPER.patch_count, PAPER.patch_size), np.float16)
        energy = np.empty(len(case))

        def draw(row: int) -> int:
            samples, modulation = case.draw(row)
            tokens[row] = (pwvd_tokens(samples) - mean) / deviation
            energy[row] = np.mean(np.abs(samples) ** 2)
            return MODULATIONS.index(modulation)

        modulations = on_every_core(draw, len(case))
        examples = Examples.of_images(tokens, case.rows.label, modulation=modulations)
        return Snapshots(replace(examples, group=case.group), energy)
