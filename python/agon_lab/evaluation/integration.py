# SPDX-License-Identifier: GPL-3.0-or-later
"""What integrating across snapshots finds, and what it must not."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from agon_lab.evaluation.trial import Trial, of_type, run_trials
from agon_lab.simulation.benchmark import SNAPSHOT_SAMPLES
from agon_lab.simulation.link import Extra

ITU_LIMIT_INR_DB = -19.6
PROFILE_SNAPSHOTS = 1000
ON_SNAPSHOTS, OFF_SNAPSHOTS, BURSTS = 500, 400, 2
SLOW_SNAPSHOTS = 4000


@dataclass(frozen=True)
class Integrated:
    delays_snapshots: list[float]  # for each burst at the ITU limit; infinite if missed
    clearing_snapshots: list[float]  # from each burst's end to its event's record
    events: int  # BURSTS, if none chatters, merges or is false
    creep_inr_db: float  # at which a slowly rising interferer was reported
    drift_events: int


def _trial(seed: int, index: int, model_path: str) -> Integrated:
    trial = Trial(seed, "integration", index)
    trial.learn(trial.samples(PROFILE_SNAPSHOTS))
    period = ON_SNAPSHOTS + OFF_SNAPSHOTS
    bursts = [
        trial.interferer("same-width", ITU_LIMIT_INR_DB, OFF_SNAPSHOTS + i * period, ON_SNAPSHOTS)
        for i in range(BURSTS)
    ]
    records = trial.detect(model_path, trial.samples(BURSTS * period + OFF_SNAPSHOTS, bursts))
    raised = [event["raised_at"] for event in of_type(records, "event")]
    # An event's record comes just before that of the snapshot which cleared it.
    cleared = [
        after["sample_start"] + SNAPSHOT_SAMPLES
        for record, after in pairwise(records)
        if record["type"] == "event" and after["type"] == "snapshot"
    ]

    def wait(moments: list[int], since: int) -> float:
        return min((at - since for at in moments if at > since), default=np.inf) / SNAPSHOT_SAMPLES

    def rising_to(inr_db: float) -> list[dict[str, float]]:
        """Events while power in the band rises in a straight line, from nothing."""
        shares = np.linspace(1e-3, 1, 200)
        course = tuple(
            zip(shares * SLOW_SNAPSHOTS * SNAPSHOT_SAMPLES, 10 * np.log10(shares), strict=True)
        )
        extra = Extra(trial.interferer("same-width", 0, 0, 0).waveform, inr_db, course)
        link = replace(trial.link, extras=(extra,))
        return of_type(trial.detect(model_path, trial.samples(SLOW_SNAPSHOTS, link=link)), "event")

    creep = rising_to(-11)
    creep_share = creep[0]["raised_at"] / (SLOW_SNAPSHOTS * SNAPSHOT_SAMPLES) if creep else np.inf
    return Integrated(
        [wait(raised, burst.start) for burst in bursts],
        [wait(cleared, burst.start + burst.count) for burst in bursts],
        len(raised),
        -11 + 10 * np.log10(creep_share),
        len(rising_to(-20)),  # 0.05 dB, as large as an interferer at the ITU limit
    )


def measure_integration(seed: int, links: int, model_path: str) -> list[Integrated]:
    return run_trials(_trial, [(seed, index, model_path) for index in range(links)])
