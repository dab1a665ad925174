# SPDX-License-Identifier: GPL-3.0-or-later
"""How well events and snapshots describe what was there."""

from dataclasses import dataclass, replace

import numpy as np

from agon_lab.evaluation.sensitivity import PROFILE_SNAPSHOTS
from agon_lab.evaluation.trial import Trial, of_type, run_trials
from agon_lab.simulation.benchmark import SAMPLE_RATE_HZ, SNAPSHOT_SAMPLES
from agon_lab.simulation.interferers import KIND_OF

BURST_SNAPSHOTS, PAUSE_SNAPSHOTS = 20, 12
INR_RANGES_DB = ((-3, 0), (0, 10), (10, None))  # None: 20 dB above the carrier


@dataclass(frozen=True)
class Described:
    """One burst of interference. The errors are those of the first event that overlaps it."""

    name: str
    modulation: str
    inr_db: float
    cir_db: float
    events: int
    relocked: bool  # the carrier was judged clean again before the next burst
    kind: str | None = None
    inr_error_db: float = np.inf
    edge_error: float = np.inf  # the worse edge, over the carrier's width
    start_error_snapshots: float = np.inf
    end_error_snapshots: float = np.inf
    delay_snapshots: float = np.inf


def _bursts_trial(seed: int, index: int, model_path: str) -> list[Described]:
    trial = Trial(seed, "description", index)
    trial.learn(trial.samples(PROFILE_SNAPSHOTS), fixed_gain=True)
    period = BURST_SNAPSHOTS + PAUSE_SNAPSHOTS
    cases = [
        (name, low, trial.link.cnr_db + 20 if high is None else high)
        for name in KIND_OF
        for low, high in INR_RANGES_DB
    ]
    bursts = [
        trial.interferer(
            name,
            trial.rng.uniform(low, high),
            i * period + PAUSE_SNAPSHOTS + trial.rng.random(),
            BURST_SNAPSHOTS,
        )
        for i, (name, low, high) in enumerate(cases)
    ]
    records = trial.detect(
        model_path, trial.samples(len(bursts) * period + PAUSE_SNAPSHOTS, bursts)
    )
    results = []
    for burst in bursts:
        end = burst.start + burst.count
        events = [
            e
            for e in of_type(records, "event")
            if e["sample_start"] < end and e["sample_start"] + e["sample_count"] > burst.start
        ]
        later = [
            s
            for s in of_type(records, "snapshot")
            if end < s["sample_start"] < end + 4 * SNAPSHOT_SAMPLES
        ]
        result = Described(
            burst.name,
            trial.link.carrier.modulation,
            burst.inr_db,
            trial.link.cnr_db - burst.inr_db,
            len(events),
            any(snapshot["interference"] is False for snapshot in later),
        )
        if events:
            event = events[0]
            edges = np.array([event["freq_lower_hz"], event["freq_upper_hz"]]) / SAMPLE_RATE_HZ
            result = replace(
                result,
                kind=event["kind"],
                inr_error_db=np.inf if event["inr_db"] is None else event["inr_db"] - burst.inr_db,
                edge_error=np.abs(edges - [burst.lower, burst.upper]).max()
                / trial.link.carrier.width,
                start_error_snapshots=(event["sample_start"] - burst.start) / SNAPSHOT_SAMPLES,
                end_error_snapshots=(event["sample_start"] + event["sample_count"] - end)
                / SNAPSHOT_SAMPLES,
                delay_snapshots=(event["raised_at"] - burst.start) / SNAPSHOT_SAMPLES,
            )
        results.append(result)
    return results


def measure_descriptions(seed: int, links: int, model_path: str) -> list[Described]:
    parts = run_trials(_bursts_trial, [(seed, index, model_path) for index in range(links)])
    return [described for part in parts for described in part]


@dataclass(frozen=True)
class Named:
    """One clean snapshot."""

    modulation: str
    cnr_db: float
    named: str | None
    cnr_error_db: float


def _naming_trial(seed: int, index: int, model_path: str, cnr_db: float) -> list[Named]:
    trial = Trial(seed, f"naming {cnr_db}", index)
    records = trial.detect(model_path, trial.samples(8, link=replace(trial.link, cnr_db=cnr_db)))
    return [
        Named(
            trial.link.carrier.modulation,
            cnr_db,
            each["modulation"],
            np.inf if each["cnr_db"] is None else each["cnr_db"] - cnr_db,
        )
        for each in of_type(records, "snapshot")
    ]


def measure_naming(seed: int, links: int, model_path: str) -> list[Named]:
    levels_db = (2, 4, 6, 8, 10, 12, 14, 16, 18, 22, 30)
    parts = run_trials(
        _naming_trial,
        [(seed, index, model_path, cnr_db) for index in range(links) for cnr_db in levels_db],
    )
    return [named for part in parts for named in part]
