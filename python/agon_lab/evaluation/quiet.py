# SPDX-License-Identifier: GPL-3.0-or-later
"""False events: under each nuisance, and over long clean runs."""

import sys
from collections import Counter
from dataclasses import dataclass
from itertools import chain

from agon_lab.evaluation.sensitivity import PROFILE_SNAPSHOTS
from agon_lab.evaluation.trial import Trial, of_type, run_trials
from agon_lab.simulation.benchmark import NUISANCES, SAMPLE_RATE_HZ, SNAPSHOT_SAMPLES, with_nuisance
from agon_lab.simulation.link import CHUNK_SAMPLES

NUISANCE_SNAPSHOTS = 200
SNAPSHOTS_A_DAY = 86400 * SAMPLE_RATE_HZ / SNAPSHOT_SAMPLES
DEFAULT_EVENTS_A_DAY = 0.1
# Loose settings, at which false events are common enough to count against what was asked.
LOOSE_EVENTS_A_DAY = (1e6, 1e4)


@dataclass(frozen=True)
class Quiet:
    name: str
    has_profile: bool
    snapshots: int
    judged: int
    flagged: int
    events: int
    link: str


def _nuisance_trial(seed: int, index: int, model_path: str, name: str) -> list[Quiet]:
    trial = Trial(seed, f"nuisance {name}", index)
    start, count = PROFILE_SNAPSHOTS * SNAPSHOT_SAMPLES, NUISANCE_SNAPSHOTS * SNAPSHOT_SAMPLES
    link = with_nuisance(trial.link, name, start, count, trial.rng)
    chunks = list(trial.samples(PROFILE_SNAPSHOTS + NUISANCE_SNAPSHOTS, link=link))
    results = []
    for has_profile in (False, True):
        if has_profile:
            fixed_gain = index // 6 % 2 == 1 and not link.receiver.agc
            try:
                trial.learn(chunks[: start // CHUNK_SAMPLES], fixed_gain)
            except RuntimeError as refusal:  # the table counts the links that have a profile
                print(f"{name}, {link.carrier.modulation}: {refusal}", file=sys.stderr)
                break
        records = trial.detect(model_path, chunks[start // CHUNK_SAMPLES :])
        verdicts = [snapshot["interference"] for snapshot in of_type(records, "snapshot")]
        results.append(
            Quiet(
                name,
                has_profile,
                len(verdicts),
                len(verdicts) - verdicts.count(None),
                verdicts.count(True),
                len(of_type(records, "event")),
                f"{link.carrier.modulation} at {link.cnr_db:.1f} dB",
            )
        )
    return results


def measure_nuisances(
    seed: int, links: int, model_path: str, names: tuple[str, ...] = NUISANCES
) -> list[Quiet]:
    arguments = [(seed, index, model_path, name) for name in names for index in range(links)]
    return list(chain.from_iterable(run_trials(_nuisance_trial, arguments)))


def _clean_trial(seed: int, index: int, model_path: str, snapshots: int) -> Counter[str]:
    trial = Trial(seed, "clean", index)
    third = index // 6 % 3  # the other settings share the links, to save time
    monitors = {"without a profile": trial.monitor(model_path)} if third == 0 else {}
    trial.learn(trial.samples((PROFILE_SNAPSHOTS, 1000)[index // 6 % 2]))
    monitors["with a profile"] = trial.monitor(model_path)
    if third:
        events_a_day = LOOSE_EVENTS_A_DAY[third - 1]
        monitors[f"{events_a_day:g} a day"] = trial.monitor(
            model_path, false_events_per_day=events_a_day
        )
    for chunk in trial.samples(snapshots):
        for monitor in monitors.values():
            monitor.feed(chunk)
    totals: Counter[str] = Counter()
    for name, monitor in monitors.items():
        summary = monitor.finish()[-1]
        totals[f"judged {name}"] = summary["samples_judged"] // SNAPSHOT_SAMPLES
        totals[f"flagged {name}"] = summary["snapshots_flagged"]
        totals[f"events {name}"] = summary["events"]
    return totals


def measure_clean_runs(seed: int, links: int, model_path: str, snapshots: int) -> Counter[str]:
    """Totals over `snapshots` in all, by 'judged', 'flagged' or 'events' and the setting."""
    arguments = [(seed, index, model_path, -(-snapshots // links)) for index in range(links)]
    return sum(run_trials(_clean_trial, arguments), Counter())
