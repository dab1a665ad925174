# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures of merit, from the outcomes of several seeds."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from agon_lab.paper.study import Outcome


def auc_and_variance(outcome: Outcome) -> tuple[float, float]:
    """The area under the ROC curve, ties counting half, and DeLong's variance of it."""
    score, label = outcome["score"], outcome["label"]
    ranks = rankdata(score)
    # For each row, the share of the other class that scores lower.
    interfered, clean = (
        (ranks[rows] - rankdata(score[rows])) / (~rows).sum() for rows in (label, ~label)
    )
    return interfered.mean(), interfered.var() / len(interfered) + clean.var() / len(clean)


def mean_auc(outcomes: Sequence[Outcome]) -> str:
    """With a 95% interval, from the seeds' spread or their sampling error, whichever is larger."""
    if any(len(np.unique(outcome["label"])) < 2 for outcome in outcomes):
        return "too few rows"
    areas, variances = np.array([auc_and_variance(outcome) for outcome in outcomes]).T
    variance = max(variances.mean(), areas.var(ddof=1) if len(areas) > 1 else 0)
    return f"{areas.mean():.3f} ± {1.96 * np.sqrt(variance / len(areas)):.3f}"


def counts(outcomes: Sequence[Outcome], thresholds: Sequence[float]) -> tuple[int, int, int, int]:
    """Hits, interfered rows, false alarms and clean rows, over all seeds."""
    flagged = np.concatenate(
        [each["score"] > level for each, level in zip(outcomes, thresholds, strict=True)]
    )
    label = np.concatenate([each["label"] for each in outcomes])
    return flagged[label].sum(), label.sum(), flagged[~label].sum(), (~label).sum()
