# SPDX-License-Identifier: GPL-3.0-or-later
"""How much of the captures to use, and how long to train on them."""

from dataclasses import dataclass, replace

from agon_lab.training.recipes import RECIPES as TRAINING_RECIPES
from agon_lab.training.schedule import Schedule


@dataclass(frozen=True)
class Recipe:
    """Counts of snapshots shrink where a carrier's snapshots are long, so that the time holds."""

    capture_snapshots: int  # the most that are read
    training_snapshots: int  # over all passes
    comparison_snapshots: int  # likewise
    other_stations: int  # simulated, to hold the model to its old answers there
    threshold_stations: int  # simulated, to see how their thresholds move
    schedule: Schedule


# The decoders are not shipped. A fresh one would pull the encoder about, so pre-training is
# gentle and fine-tuning does without reconstruction.
_SCHEDULE = replace(
    TRAINING_RECIPES["full"].schedule,
    pretrain_steps=100,
    pretrain_learning_rate=1e-4,
    finetune_steps=1200,
    finetune_learning_rate=5e-4,
    batch_size=64,
    weight_decay=0,
    reconstruction_weight=0,
    steps_per_checkpoint=300,
)

RECIPES = {
    "toy": Recipe(1024, 512, 256, 3, 3, replace(_SCHEDULE, pretrain_steps=5, finetune_steps=100)),
    "full": Recipe(8192, 16000, 4000, 200, 150, _SCHEDULE),
}
