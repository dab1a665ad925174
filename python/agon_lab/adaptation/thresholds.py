# SPDX-License-Identifier: GPL-3.0-or-later
"""An adapted model's thresholds, which must keep their rates at this station and at others."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agon_lab.training.examples import Examples
from agon_lab.training.generation import QUIRK
from agon_lab.training.thresholds import FEWEST_ABOVE, tail_of

Logits = NDArray[np.float32]
Tail = Mapping[str, Any]


def adapted_thresholds(
    metadata: Mapping[str, Any],
    others: Examples,
    before: Logits,
    after: Logits,
    own: Sequence[Logits],
) -> dict[str, Any]:
    """The metadata's two entries, with no threshold lowered.

    `before` and `after` are the two models' logits on simulated `others`. `own` are the adapted
    model's on the station's clean snapshots: without a profile, then with ever longer ones.
    """
    clean = ~others.interfered & (others.weight > 0)

    def raised(tail: Tail, own_logits: Logits) -> dict[str, Any]:
        rates = np.array(tail["false_alarm_rates"])
        rows = clean & ((others.group % QUIRK > 0) == (tail["fewest_profile_snapshots"] > 0))
        # A few stations cannot measure a deep tail afresh, but they do show how it has moved.
        shares = 1 - np.clip(rates, 2 * FEWEST_ABOVE / rows.sum(), 1)
        # Quirks are faint interferers. The old model had to ignore them, and this one need not.
        moved = np.quantile(after[rows & (others.group < QUIRK)], shares) - np.quantile(
            before[rows], shares
        )
        levels = np.maximum(tail["logits"] + np.maximum(moved, 0), _levels(own_logits, rates))
        levels = np.maximum.accumulate(levels) + 1e-4 * np.arange(len(rates))  # strictly rising
        return {**tail, "logits": levels.round(5).tolist(), "station_snapshots": len(own_logits)}

    *shorter, longest = metadata["thresholds"]
    tails = [raised(tail, own[min(index, len(own) - 1)]) for index, tail in enumerate(shorter)]
    long_profiles = np.max(own[min(len(shorter), len(own) - 1) :], axis=0)
    return {
        "thresholds": [*tails, raised(longest, long_profiles)],
        "steady_thresholds": raised(metadata["steady_thresholds"], own[-1]),
    }


def _levels(logits: Logits, rates: NDArray[np.float64]) -> NDArray[np.float64]:
    """Past what they measure the tail is taken as exponential, no steeper than the engine's."""
    measured = tail_of(logits, 0)
    last_rate, last_level = measured["false_alarm_rates"][-1], measured["logits"][-1]
    scale = max(np.maximum(logits - last_level, 0).mean() / last_rate, 1)
    beyond = np.where(rates < last_rate, last_level + scale * np.log(last_rate / rates), -np.inf)
    return np.asarray(np.maximum(np.quantile(logits, 1 - rates, method="higher"), beyond))
