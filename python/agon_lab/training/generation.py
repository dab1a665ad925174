# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the `field` network's examples: simulated stations, through the C++ canceller."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from agon_dsp import _native
from agon_lab.simulation.interferers import KIND_OF, KINDS, Interferer, draw_interferer
from agon_lab.simulation.link import Link, simulate
from agon_lab.training.examples import NO_LABEL, Examples
from agon_lab.training.stations import StationDraw

MODULATION_CLASSES = ("BPSK", "QPSK", "OQPSK", "8PSK", "8QAM", "16APSK", "32APSK")
# Each length of profile has its own thresholds; 0 is none.
FEWEST_PROFILE_SNAPSHOTS = (0, 2, 16, 64)
# An example's group is its index above, plus these.
QUIRK, UNLOCKED, BLIND_SAME_WIDTH = 8, 16, 32

SNAPSHOTS_A_STATION = 96
STATIONS_A_SHARD = 100
# With a profile, interferers start a little under what one snapshot can show.
WEAKEST_INR_DB = dict(zip(KIND_OF, (-15, -18.5, -27, -16, -18, -12), strict=True))
# Without one, a station's own quirks cannot be told from interferers up to this level, so those
# are taught as clean. That is what keeps the detector quiet on stations it has never seen.
QUIRK_INR_DB = dict(zip(KIND_OF, (-1.5, -8, -16, -8, -8, np.inf), strict=True))
# On a very strong carrier they reach further, to this far below it.
QUIRK_CIR_DB = dict(zip(KIND_OF, (28, 36, 44, 36, 36, 0), strict=True))
BLIND_GAP_DB = 2.5


@dataclass(frozen=True)
class _Turn:
    """What one snapshot is meant to show."""

    uses_profile: bool
    interferer: Interferer | None = None
    is_quirk: bool = False


def _plan(draw: StationDraw, link: Link, first: int, rng: np.random.Generator) -> list[_Turn]:
    turns: list[_Turn] = []
    cancellable = link.carrier.modulation in MODULATION_CLASSES
    while len(turns) < SNAPSHOTS_A_STATION:
        uses_profile, length = rng.random() < 0.72 or not cancellable, int(rng.integers(1, 4))
        chance = rng.random()
        is_quirk = not uses_profile and chance > 0.75
        if chance > 0.5 and not is_quirk:
            turns += [_Turn(uses_profile)] * length
            continue
        names = [
            name for name in KIND_OF if name != "wideband" or (uses_profile and draw.fixed_gain)
        ]
        name = str(rng.choice(names if cancellable else names[1:5]))
        quirk_db = max(QUIRK_INR_DB[name], link.cnr_db - QUIRK_CIR_DB[name])
        weakest_db = WEAKEST_INR_DB[name] if uses_profile else quirk_db + BLIND_GAP_DB
        if not cancellable:
            weakest_db += link.cnr_db + 2
        inr_db = weakest_db + rng.uniform(0, 8)
        if is_quirk:
            inr_db = quirk_db - rng.exponential(3)
        elif rng.random() < 0.3:
            inr_db = rng.uniform(
                weakest_db, max(link.cnr_db + rng.choice([-5, 22]), weakest_db + 8)
            )
        start = (first + len(turns)) * draw.snapshot_samples
        interferer = draw_interferer(
            name, link.carrier, inr_db, start, length * draw.snapshot_samples, rng, varied=True
        )
        turns += [_Turn(uses_profile, interferer, is_quirk)] * length
    return turns[:SNAPSHOTS_A_STATION]


def _row(snapshot: Any, turn: _Turn, profile: Any, link: Link) -> tuple[Any, ...] | None:
    """The fields of `Examples`, or None where the network would not be asked."""
    profile = profile if turn.uses_profile else None
    interfered = turn.interferer is not None and not turn.is_quirk
    is_raw = link.carrier.modulation not in MODULATION_CLASSES
    if not snapshot.locked and not interfered and not is_raw:
        return None
    group = (
        np.searchsorted(FEWEST_PROFILE_SNAPSHOTS, profile.snapshots if profile else 0, "right") - 1
    )
    # Out of lock the verdict is a rule's, and only the kind is the network's.
    decides = snapshot.locked or is_raw
    group += QUIRK * turn.is_quirk + UNLOCKED * (not decides)
    if (
        turn.interferer
        and turn.interferer.name == "same-width"
        and not profile
        and link.cnr_db < 25
    ):
        group += BLIND_SAME_WIDTH
    kind = KINDS.index(turn.interferer.kind) if turn.interferer and interfered else NO_LABEL
    modulation = link.carrier.modulation_at(snapshot.start + snapshot.count)
    modulation_class = NO_LABEL if is_raw else MODULATION_CLASSES.index(modulation)
    return (*snapshot.features(profile), interfered, kind, modulation_class, decides, group)


def _covering_turn(turns: list[_Turn], start: float, length: float) -> _Turn | None:
    """The one turn that labels this stretch (in turns), unless a strong interferer adjoins it."""

    def touched(margin: float) -> list[_Turn]:
        return turns[max(int(start - margin), 0) : int(start + length + margin) + 1]

    inside = touched(-0.005)
    if start < -0.005 or len({turn.interferer for turn in inside}) != 1:
        return None
    others = {turn.interferer for turn in touched(0.05)} - {inside[0].interferer}
    return None if any(other and other.inr_db > 5 for other in others) else inside[0]


def _station_rows(seed: tuple[int, ...]) -> Iterator[tuple[Any, ...]]:
    rng = np.random.default_rng(seed)
    snapshot_length = int(rng.choice([16384, 8192, 4096, 2048], p=[0.88, 0.04, 0.04, 0.04]))
    symbols = round(snapshot_length / 2.5)
    clean_snapshots = int(
        rng.choice(
            [rng.integers(3, 16), rng.integers(16, 64), rng.integers(64, 140)], p=[0.35, 0.25, 0.4]
        )
    )
    draw = StationDraw(rng, snapshot_length, clean_snapshots, SNAPSHOTS_A_STATION)
    link = draw.link()
    turns = _plan(draw, link, clean_snapshots, rng)
    interferers = {turn.interferer: None for turn in turns if turn.interferer}
    count = (clean_snapshots + len(turns)) * draw.snapshot_samples

    canceller = _native.Canceller(
        1e8,
        snapshot_symbols=symbols,
        threads=0,
        accept_uncancellable=link.carrier.modulation not in MODULATION_CLASSES,
    )
    calibration = _native.Calibration(1e8, snapshot_symbols=symbols, fixed_gain=draw.fixed_gain)
    profile = None
    for samples in simulate(link, interferers, count, rng):
        for snapshot in canceller.feed(samples):
            index = snapshot.start / draw.snapshot_samples
            if not snapshot.measured:
                return  # too rough to lock at once
            if snapshot.start + snapshot.count < (clean_snapshots + 0.05) * draw.snapshot_samples:
                calibration.add(snapshot)
                continue
            try:
                profile = profile or calibration.finish_unchecked()
            except RuntimeError:
                return
            turn = _covering_turn(
                turns, index - clean_snapshots, snapshot.count / draw.snapshot_samples
            )
            if turn and (row := _row(snapshot, turn, profile, link)):
                yield row


def make_shard(seed: tuple[int, ...], stations: int = STATIONS_A_SHARD) -> Examples:
    rows = [row for station in range(stations) for row in _station_rows((*seed, station))]
    types = (np.float16, np.float32, np.bool_, np.int8, np.int8, np.float32, np.int8)
    return Examples(
        *(
            np.array(column, dtype)
            for column, dtype in zip(zip(*rows, strict=True), types, strict=True)
        )
    )


def _write_shard(seed: tuple[int, ...], stations: int, path: Path) -> None:
    if not path.exists():
        make_shard(seed, stations).save(path)


def make_examples(
    seed: tuple[int, ...], stations: int, folder: Path, progress: Callable[[str], None]
) -> Examples:
    """Simulates on every core. Shards already in `folder` are kept, so a run can resume."""
    folder.mkdir(parents=True, exist_ok=True)
    sizes = [
        min(STATIONS_A_SHARD, stations - done) for done in range(0, stations, STATIONS_A_SHARD)
    ]
    seeds = [(*seed, shard) for shard in range(len(sizes))]
    paths = [
        folder / f"{'-'.join(map(str, each))}x{size}.npz"
        for each, size in zip(seeds, sizes, strict=True)
    ]
    shards = []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for path, _ in zip(paths, pool.map(_write_shard, seeds, sizes, paths), strict=True):
            shards.append(Examples.load(path))
            if len(shards) % max(len(paths) // 10, 1) == 0:
                progress(f"simulated {sum(sizes[: len(shards)])} of {stations} stations")
    return Examples.concatenate(shards)
