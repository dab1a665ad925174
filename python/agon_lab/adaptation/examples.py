# SPDX-License-Identifier: GPL-3.0-or-later
"""The network's examples from a station's captures, as seen with and without a profile."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agon_dsp import _native
from agon_lab.evaluation.truth import covered_share
from agon_lab.simulation.interferers import KIND_OF, KINDS
from agon_lab.training.examples import NO_LABEL, Examples
from agon_lab.training.generation import (
    BLIND_GAP_DB,
    EVIDENT_WEIGHT,
    FEWEST_PROFILE_SNAPSHOTS,
    MODULATION_CLASSES,
    Row,
    examples_of,
)

from .injection import Injection
from .station import Snapshot, Station, Window, edges

COVERED = 0.95  # of a snapshot, for it to count as interfered
# Without a profile nothing follows the station's drift, so interferers up to this far over the
# weakest that a profile shows are taught as clean.
BLIND_MARGIN_DB = 3
_EVIDENT_DB = 9
_MOST_PASSES = 24
_HAS_PROFILE = _native.STATISTIC_NAMES.index("has_profile")
_KIND_BY_LABEL = {label: KINDS.index(KIND_OF.get(label, label)) for label in (*KINDS, *KIND_OF)}


def learn_profiles(station: Station, rng: np.random.Generator) -> list[Any]:
    """One for each table of thresholds that the captures can fill, and last the longest."""
    clean = station.clean_snapshots("training")
    lengths = [max(fewest, 4) for fewest in FEWEST_PROFILE_SNAPSHOTS[1:] if fewest < len(clean)]
    firsts = [int(rng.integers(len(clean) - length)) for length in lengths]
    some = [clean[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
    return [station.profile_of(snapshots) for snapshots in (*some, clean)]


def threshold_examples(station: Station, profiles: Sequence[Any]) -> list[Examples]:
    """Clean snapshots that training never sees: without a profile, then with each."""
    clean = station.clean_snapshots("thresholds")
    return [examples_of([_row(each, profile) for each in clean]) for profile in (None, *profiles)]


def training_examples(
    station: Station, profiles: Sequence[Any], snapshots: int, rng: np.random.Generator
) -> Examples:
    """From as many passes over the training part as make about so many snapshots."""

    def level(name: str, cnr_db: float) -> float:
        weakest_db = station.weakest_inr_db(name)
        return float(
            rng.uniform(weakest_db, cnr_db + 5 if rng.random() < 0.15 else weakest_db + 16)
        )

    held = sum(len(window.part("training")) for window in station.windows)
    passes = station.affordable(snapshots) * station.snapshot_samples / held
    parts = []
    for _ in range(int(np.clip(round(passes), 1, _MOST_PASSES))):
        for window in station.windows:
            injection = Injection(station, window, "training", level, rng)
            if rows := list(_rows(station, window, injection, profiles, rng)):
                parts.append(examples_of(rows))
    return Examples.concatenate(parts)


def _rows(
    station: Station,
    window: Window,
    injection: Injection,
    profiles: Sequence[Any],
    rng: np.random.Generator,
) -> Iterator[Row]:
    snapshots = [each for each in station.cancel(injection.chunks()) if each.measured]
    starts, stops = edges(snapshots, injection.span.start)
    is_clean = window.is_clean(starts, stops, injection.intervals)
    is_added = covered_share(injection.intervals, starts, stops) >= COVERED
    is_annotated = covered_share(window.annotated, starts, stops) >= COVERED
    is_doubtful = covered_share(window.doubtful, starts, stops) >= COVERED
    for index, snapshot in enumerate(snapshots):
        profile = profiles[-1] if rng.random() < 0.6 else profiles[int(rng.integers(len(profiles)))]
        middle = (starts[index] + stops[index]) // 2
        rows = []
        if is_added[index]:
            added = injection.interferers
            interferer = added[bisect_right(added, middle, key=lambda each: each.start) - 1]
            kind = KINDS.index(interferer.kind)
            over_db = interferer.inr_db - station.weakest_inr_db(interferer.name)
            weight = EVIDENT_WEIGHT if over_db > _EVIDENT_DB else 1
            rows = [_row(snapshot, profile, kind, weight)]
            if over_db <= BLIND_MARGIN_DB:
                rows.append(_row(snapshot, None))
            elif over_db >= BLIND_MARGIN_DB + BLIND_GAP_DB:
                rows.append(_row(snapshot, None, kind, weight))
        elif is_annotated[index]:
            labels = {each.label for each in window.annotated if each.start <= middle < each.stop}
            kind = _KIND_BY_LABEL.get(labels.pop(), NO_LABEL) if len(labels) == 1 else NO_LABEL
            rows = [_row(snapshot, each, kind) for each in (profile, None)]
        elif is_clean[index] and snapshot.locked:
            rows = [_row(snapshot, each) for each in (profile, None)]
        elif is_doubtful[index]:  # has no label, so only pre-training learns from it
            rows = [_row(snapshot, None, weight=0)]
        # A profile that does not fit is not applied, and its labels would then be wrong.
        yield from (row for row in rows if bool(row[1][_HAS_PROFILE]) == bool(row[-1]))


def _row(snapshot: Snapshot, profile: Any, kind: int | None = None, weight: float = 1) -> Row:
    """`kind` is None if it is clean. Out of lock the verdict is a rule's, and has no weight."""
    group = bisect_right(FEWEST_PROFILE_SNAPSHOTS, profile.snapshots if profile else 0) - 1
    return (
        *snapshot.features(profile),
        kind is not None,
        NO_LABEL if kind is None else kind,
        MODULATION_CLASSES.index(snapshot.modulation) if snapshot.locked else NO_LABEL,
        weight * snapshot.locked,
        group,
    )
