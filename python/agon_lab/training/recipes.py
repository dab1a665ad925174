# SPDX-License-Identifier: GPL-3.0-or-later
"""How much to simulate and how long to train."""

from dataclasses import dataclass, replace

from agon_lab.training.schedule import Schedule


@dataclass(frozen=True)
class Recipe:
    stations: int  # each gives about 120 examples
    validation_stations: int  # also measure the thresholds
    steady_stations: int  # measure those for steady links
    schedule: Schedule


# Most of the image is noise: without dropout it is memorised, and rebuilding it teaches little.
_SCHEDULE = Schedule(
    image_dropout=0.6,
    modulation_weight=0.02,
    kind_weight=0.2,
    reconstruction_weight=0.02,
    weight_decay=0.1,
)

RECIPES = {
    "toy": Recipe(
        24,
        24,
        3,
        replace(
            _SCHEDULE, pretrain_steps=10, finetune_steps=120, batch_size=64, steps_per_checkpoint=40
        ),
    ),
    "quick": Recipe(
        2400, 800, 200, replace(_SCHEDULE, pretrain_steps=300, finetune_steps=3000, batch_size=256)
    ),
    "full": Recipe(
        12000,
        3500,
        400,
        replace(
            _SCHEDULE,
            pretrain_steps=500,
            finetune_steps=8000,
            batch_size=2048,
            steps_per_checkpoint=2000,
        ),
    ),
}
