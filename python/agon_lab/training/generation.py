# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the `field` network's examples: simulated stations, through the C++ canceller."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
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
STEADY_PROFILE_SNAPSHOTS = 100  # from which a steady link has thresholds of its own
# An example's group is its index above, plus these.
QUIRK, UNLOCKED = 8, 16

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
EVIDENT_WEIGHT = 4  # missing a strong interferer costs more than missing a faint one
BLIND_SHARE = 0.45  # of snapshots that are also shown without their profile

Row = tuple[Any, ...]  # the fields of `Examples`


def _quirk_inr_db(name: str, link: Link) -> float:
    return max(QUIRK_INR_DB[name], link.cnr_db - QUIRK_CIR_DB[name])


def _evident_inr_db(name: str, profile: Any, link: Link) -> float:
    weakest_db = WEAKEST_INR_DB[name] if profile else _quirk_inr_db(name, link)
    return weakest_db + 9 + (0 if _is_cancellable(link) else link.cnr_db)


def _is_cancellable(link: Link) -> bool:
    return link.carrier.modulation in MODULATION_CLASSES


def _plan(
    draw: StationDraw, link: Link, first: int, rng: np.random.Generator
) -> list[Interferer | None]:
    """What is under the carrier in each snapshot."""
    names = ["same-width", "narrow", "tone", "sweep", "pulsed"]
    if not _is_cancellable(link):
        names.remove("same-width")  # it would look like a change of level
    elif draw.fixed_gain:
        names.append("wideband")
    names.append("tone")  # twice: nothing else adds to what its one statistic shows
    plan: list[Interferer | None] = []
    while len(plan) < SNAPSHOTS_A_STATION:
        length, interferer = int(rng.integers(1, 4)), None
        if rng.random() < 0.52:
            name = str(rng.choice(names))
            weakest_db = WEAKEST_INR_DB[name] + (0 if _is_cancellable(link) else link.cnr_db + 2)
            near_blind_db = max(min(_quirk_inr_db(name, link), 5) + rng.uniform(-4, 9), weakest_db)
            strong_db = rng.uniform(
                weakest_db, max(link.cnr_db + rng.choice([-5, 22]), weakest_db + 8)
            )
            if name == "wideband":  # stronger ones only break the lock
                strong_db = min(strong_db, rng.uniform(0, link.cnr_db))
            inr_db = rng.choice(
                [weakest_db + rng.uniform(0, 7), near_blind_db, strong_db], p=[0.52, 0.28, 0.2]
            )
            start, count = (
                (first + len(plan)) * draw.snapshot_samples,
                length * draw.snapshot_samples,
            )
            interferer = draw_interferer(name, link.carrier, inr_db, start, count, rng, varied=True)
        plan += [interferer] * length
    return plan[:SNAPSHOTS_A_STATION]


def _row(snapshot: Any, interferer: Interferer | None, profile: Any, link: Link) -> Row | None:
    """None where the network would not be asked, or either answer would do."""
    group = (
        np.searchsorted(FEWEST_PROFILE_SNAPSHOTS, profile.snapshots if profile else 0, "right") - 1
    )
    if interferer and not profile:
        above_quirks_db = interferer.inr_db - _quirk_inr_db(interferer.name, link)
        if 0 < above_quirks_db < BLIND_GAP_DB:
            return None
        if above_quirks_db <= 0:
            group, interferer = group + QUIRK, None
    # Out of lock the verdict is a rule's, and only the kind is the network's.
    decides = snapshot.locked or not _is_cancellable(link)
    if not decides and not interferer:
        return None
    weight = float(decides)
    if interferer and interferer.inr_db > _evident_inr_db(interferer.name, profile, link):
        weight *= EVIDENT_WEIGHT
    kind = KINDS.index(interferer.kind) if interferer else NO_LABEL
    modulation = link.carrier.modulation_at(snapshot.start + snapshot.count)
    modulation_class = MODULATION_CLASSES.index(modulation) if _is_cancellable(link) else NO_LABEL
    return (
        *snapshot.features(profile),
        interferer is not None,
        kind,
        modulation_class,
        weight,
        group + UNLOCKED * (not decides),
    )


def _has_one_label(plan: list[Interferer | None], start: float, length: float) -> bool:
    """Whether one entry covers this stretch of the plan, with no strong interferer adjoining."""

    def touched(margin: float) -> set[Interferer | None]:
        return set(plan[max(int(start - margin), 0) : int(start + length + margin) + 1])

    inside = touched(-0.005)
    adjoining = (other.inr_db for other in touched(0.05) - inside if other)
    return start > -0.005 and len(inside) == 1 and max(adjoining, default=0) < 5


def _station_rows(seed: tuple[int, ...], steady: bool) -> Iterator[Row | None]:
    rng = np.random.default_rng(seed)
    snapshot_length = int(rng.choice([16384, 8192, 4096, 2048], p=[0.85, 0.05, 0.05, 0.05]))
    symbols = round(snapshot_length / 2.5)
    clean_snapshots = int(
        rng.choice(
            [rng.integers(3, 16), rng.integers(16, 64), rng.integers(64, 128)], p=[0.35, 0.25, 0.4]
        )
    )
    if steady:
        clean_snapshots = int(rng.integers(STEADY_PROFILE_SNAPSHOTS, 2 * STEADY_PROFILE_SNAPSHOTS))
    draw = StationDraw(rng, snapshot_length, clean_snapshots, SNAPSHOTS_A_STATION, steady)
    link = draw.link()
    plan: list[Interferer | None] = [None] * (2 * SNAPSHOTS_A_STATION)
    if not steady:
        plan = _plan(draw, link, clean_snapshots, rng)
    count = (clean_snapshots + len(plan)) * draw.snapshot_samples

    canceller = _native.Canceller(
        1e8, snapshot_symbols=symbols, threads=0, accept_uncancellable=not _is_cancellable(link)
    )
    calibration = _native.Calibration(1e8, snapshot_symbols=symbols, fixed_gain=draw.fixed_gain)
    profile = None
    for samples in simulate(link, filter(None, dict.fromkeys(plan)), count, rng):
        for snapshot in canceller.feed(samples):
            start = snapshot.start / draw.snapshot_samples - clean_snapshots
            length = snapshot.count / draw.snapshot_samples
            if not snapshot.measured:
                return  # too rough to lock at once
            if start + length < 0.05:
                calibration.add(snapshot)
                continue
            try:
                profile = profile or calibration.finish_unchecked()
            except RuntimeError:
                return
            if _has_one_label(plan, start, length):
                interferer = plan[int(start + 0.005)]
                yield _row(snapshot, interferer, profile, link)
                if (
                    _is_cancellable(link)
                    and not steady
                    and rng.random() < BLIND_SHARE * (1.7 if interferer else 1)
                ):
                    yield _row(snapshot, interferer, None, link)


def make_shard(seed: tuple[int, ...], stations: int, steady: bool = False) -> Examples:
    rows = [
        row for station in range(stations) for row in _station_rows((*seed, station), steady) if row
    ]
    return examples_of(rows)


def examples_of(rows: list[Row]) -> Examples:
    types = (np.float16, np.float32, np.bool_, np.int8, np.int8, np.float32, np.int8)
    return Examples(
        *(
            np.array(column, dtype)
            for column, dtype in zip(zip(*rows, strict=True), types, strict=True)
        )
    )


def _write_shard(seed: tuple[int, ...], stations: int, path: Path, steady: bool) -> None:
    if not path.exists():
        make_shard(seed, stations, steady).save(path)


def make_examples(
    seed: tuple[int, ...],
    stations: int,
    folder: Path,
    progress: Callable[[str], None],
    steady: bool = False,
) -> Examples:
    """Simulates on every core. Shards already in `folder` are kept, so a run can resume.

    `steady` stations are faultless and clean, with long profiles.
    """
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
        for path, _ in zip(
            paths, pool.map(_write_shard, seeds, sizes, paths, repeat(steady)), strict=True
        ):
            shards.append(Examples.load(path))
            if len(shards) % max(len(paths) // 10, 1) == 0:
                progress(f"simulated {sum(sizes[: len(shards)])} of {stations} stations")
    return Examples.concatenate(shards)
