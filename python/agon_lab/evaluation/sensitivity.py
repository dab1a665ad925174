# SPDX-License-Identifier: GPL-3.0-or-later
"""Detection against INR, snapshot by snapshot: the network, plain statistics and the limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from agon_dsp import _native
from agon_lab.evaluation.limit import ideal_statistics
from agon_lab.evaluation.trial import Trial, of_type, run_trials
from agon_lab.simulation.benchmark import SAMPLE_RATE_HZ, SNAPSHOT_SAMPLES
from agon_lab.simulation.link import simulate

FALSE_ALARM_RATE = 0.01
PROFILE_SNAPSHOTS = 200
# Nine snapshots in ten must be detected at these INRs.
TARGETS_DB = {
    True: {
        "same-width": -11,
        "narrow": -14,
        "tone": -22,
        "sweep": -11,
        "pulsed": -13,
        "wideband": -6,
    },
    False: {"same-width": 3, "narrow": -3, "tone": -10, "sweep": -3, "pulsed": -3},
}
OFFSETS_DB = (-8, -6, -5, -4, -3, -2, -1, 0, 3)
CLEAN = ("clean", 0.0)
# All but the last follow every fade or change of gain, so alone they are no detector.
_LEVELS = ("error_ratio", "carrier_over_floor", "floor_level", "carrier_level", "noise_rise")

Case = tuple[str, float]
Table = NDArray[np.float64]


@dataclass
class Sensitivity:
    """Each array has one row a snapshot."""

    cases: list[Case]
    flagged: dict[str, NDArray[np.bool_]]  # by model
    probability: dict[str, Table]
    plain: Table
    ideal: Table

    def rows(self, case: Case) -> NDArray[np.bool_]:
        return np.array([each == case for each in self.cases])

    def curve(self, flagged: NDArray[np.bool_], name: str) -> dict[float, float]:
        """The share detected at each INR."""
        levels = sorted({inr_db for each, inr_db in self.cases if each == name})
        return {inr_db: float(flagged[self.rows((name, inr_db))].mean()) for inr_db in levels}

    def best_statistic(self, name: str) -> tuple[str, NDArray[np.bool_]]:
        """The one plain statistic that suits this interferer, given all the false alarms."""
        flagged = self.plain > np.quantile(
            self.plain[self.rows(CLEAN)], 1 - FALSE_ALARM_RATE, axis=0
        )
        allowed = [each not in _LEVELS[:-1] for each in _native.SCORE_NAMES]
        best = int(np.argmax(flagged[[each == name for each, _ in self.cases]].sum(0) * allowed))
        return _native.SCORE_NAMES[best], flagged[:, best]

    def bank(self, statistics: Table) -> NDArray[np.bool_]:
        """One detector for every kind, whose statistics share the false alarms equally."""
        clean = statistics[self.rows(CLEAN)]
        rank = int(np.quantile(rankdata(clean, axis=0).max(1), 1 - FALSE_ALARM_RATE))
        return np.asarray((statistics > np.sort(clean, axis=0)[rank - 1]).any(1))

    def plain_bank(self) -> NDArray[np.bool_]:
        names = [name for name in _native.SCORE_NAMES if name not in _LEVELS]
        best = {
            self.best_statistic(name)[0]
            for name, _ in self.cases
            if name not in ("clean", "wideband")
        }
        return self.bank(
            self.plain[:, [_native.SCORE_NAMES.index(name) for name in names if name in best]]
        )


def inr_for_nine_in_ten(curve: Mapping[float, float]) -> float | None:
    """Interpolated where the curve last rises through 90%; None if it does not."""
    levels, shares = list(curve), list(curve.values())
    below = [index for index, share in enumerate(shares) if share < 0.9]
    if not below or below[-1] == len(shares) - 1:
        return None
    return float(np.interp(0.9, shares[below[-1] :][:2], levels[below[-1] :][:2]))


def _trial(
    seed: int, index: int, has_profile: bool, models: Mapping[str, str], cases: Sequence[Case]
) -> Sensitivity:
    trial = Trial(seed, f"sensitivity {has_profile}", index, 30 if has_profile else 22)
    wideband = any(name == "wideband" for name, _ in cases)
    if has_profile:
        trial.learn(trial.samples(PROFILE_SNAPSHOTS), fixed_gain=wideband)
    # Without a profile the first snapshots are clean, as they would be before an interferer came.
    cases = [CLEAN] * 4 + [cases[i] for i in trial.rng.permutation(len(cases))]
    interferers = [trial.interferer(*case, i, 1) for i, case in enumerate(cases) if case != CLEAN]
    count, signal_seed = len(cases) * SNAPSHOT_SAMPLES, trial.rng.integers(1 << 62)
    samples, carrierless = (
        np.concatenate(list(simulate(link, interferers, count, np.random.default_rng(signal_seed))))
        for link in (trial.link, replace(trial.link, cnr_db=-300))
    )
    snapshots = _native.Canceller(SAMPLE_RATE_HZ, threads=0).feed(samples, last=True)
    verdicts = {
        name: of_type(trial.detect(path, [samples], false_alarm_rate=FALSE_ALARM_RATE), "snapshot")
        for name, path in models.items()
    }
    return Sensitivity(
        cases,
        {
            name: np.array([each["interference"] is True for each in found])
            for name, found in verdicts.items()
        },
        {
            name: np.array([each["probability"] or 0 for each in found])
            for name, found in verdicts.items()
        },
        np.array([snapshot.scores(trial.profile) for snapshot in snapshots]),
        np.array(
            [
                ideal_statistics(row, trial.link.carrier)
                for row in carrierless.reshape(len(cases), -1)
            ]
        ),
    )


def measure_sensitivity(
    seed: int,
    links: int,
    has_profile: bool,
    models: Mapping[str, str],
    offsets_db: Sequence[float] = OFFSETS_DB,
    repeats: int = 4,
) -> Sensitivity:
    """Each link shows every interferer `repeats` times at each offset from its target, and four
    times as often at the target itself. Every third link's profile declares a fixed gain."""
    arguments = []
    for index in range(links):
        fixed_gain = index // 6 % 3 == 0
        cases = [
            (name, float(target_db + offset_db))
            for name, target_db in TARGETS_DB[has_profile].items()
            for offset_db in offsets_db
            for _ in range(repeats * (4 if offset_db == 0 else 1))
            if fixed_gain or name != "wideband"
        ]
        arguments.append((seed, index, has_profile, models, cases + [CLEAN] * (40 * repeats)))
    parts = run_trials(_trial, arguments)
    return Sensitivity(
        [case for part in parts for case in part.cases],
        {name: np.concatenate([part.flagged[name] for part in parts]) for name in models},
        {name: np.concatenate([part.probability[name] for part in parts]) for name in models},
        np.concatenate([part.plain for part in parts]),
        np.concatenate([part.ideal for part in parts]),
    )
