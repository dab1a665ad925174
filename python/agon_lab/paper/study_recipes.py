# SPDX-License-Identifier: GPL-3.0-or-later
"""The sizes of the paper's experiments."""

import math
from dataclasses import dataclass, replace

from agon_lab.training.schedule import Schedule

WEIGHT_NAMES = ("detection_weight", "modulation_weight", "reconstruction_weight")
EXPERIMENTS = (
    "comparison", "sensitivity", "modulation", "training", "cost",
    "ablations", "labels", "weights", "bands", "shifts",
)  # fmt: skip
# The public set has no modulations, no geometry and one band.
PUBLIC_EXPERIMENTS = ("comparison", "training", "cost", "ablations", "labels", "weights")


@dataclass(frozen=True)
class StudyRecipe:
    scale: float  # of the paper's numbers of snapshots
    most_unlabelled_epochs: int  # of pre-training, and of the baselines
    finetune_epochs: int
    schedule: Schedule  # its numbers of steps are not read: they follow from the epochs
    label_shares: tuple[float, ...]
    swept_weights: tuple[float, ...]
    # `field` follows a step for 64 snapshots, so it may be given only the first rows of a set.
    field_test_share: float = 1
    field_share: float = 1  # of every other set


# Plain Adam at constant rates.
_PAPER_SCHEDULE = Schedule(
    batch_size=64,
    pretrain_learning_rate=1e-4,
    finetune_learning_rate=1e-5,
    weight_decay=0,
    gradient_norm_limit=math.inf,
    constant_rate=True,
)
# Far fewer steps, so longer ones.
_SHORT_SCHEDULE = replace(
    _PAPER_SCHEDULE,
    batch_size=32,
    pretrain_learning_rate=3e-4,
    finetune_learning_rate=1e-4,
    bfloat16=True,
)
_TENTHS = tuple(tenth / 10 for tenth in range(1, 11))

STUDY_RECIPES = {
    "toy": StudyRecipe(0.003, 1, 1, replace(_SHORT_SCHEDULE, batch_size=8), (0.5, 1), (0.5,)),
    "small": StudyRecipe(0.2, 2, 8, _SHORT_SCHEDULE, (0.1, 0.2, 0.5, 1), (0.1, 0.5, 1), 0.6, 0.2),
    "exact": StudyRecipe(1, 100, 30, _PAPER_SCHEDULE, _TENTHS, _TENTHS),
}
