# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures, on held-back stations, what a trained network's logits mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agon_lab.training.examples import Examples
from agon_lab.training.generation import FEWEST_PROFILE_SNAPSHOTS, QUIRK

FALSE_ALARM_RATES = (0.999, 0.99, 0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4)
FEWEST_ABOVE = 10  # clean snapshots over a threshold, for it to count as measured


def tail_of(clean_logits: NDArray[np.float32], fewest_profile_snapshots: int) -> dict[str, Any]:
    """The logits that given shares of these clean snapshots exceed."""
    rates = [rate for rate in FALSE_ALARM_RATES if rate * len(clean_logits) >= FEWEST_ABOVE]
    if len(rates) < 2:
        raise ValueError("too few validation stations to measure thresholds on")
    levels = np.quantile(clean_logits.astype(float), 1 - np.array(rates))
    return {
        "fewest_profile_snapshots": fewest_profile_snapshots,
        "clean_snapshots": len(clean_logits),
        "false_alarm_rates": rates,
        "logits": (levels + 1e-4 * np.arange(len(rates))).round(5).tolist(),  # strictly rising
    }


def measure_thresholds(logits: NDArray[np.float32], examples: Examples) -> list[dict[str, Any]]:
    """A tail for each length of profile."""
    clean = ~examples.interfered & (examples.weight > 0)
    return [
        tail_of(logits[clean & (examples.group % QUIRK == group)], fewest_snapshots)
        for group, fewest_snapshots in enumerate(FEWEST_PROFILE_SNAPSHOTS)
    ]
