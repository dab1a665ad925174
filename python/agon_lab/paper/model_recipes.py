# SPDX-License-Identifier: GPL-3.0-or-later
"""How long `agon train --network paper` trains."""

from dataclasses import dataclass, replace

from agon_lab.training.schedule import Schedule


@dataclass(frozen=True)
class ModelRecipe:
    waveforms: int  # carriers in the bank that examples are mixed from, and as many interferers
    threshold_snapshots: int  # clean ones
    schedule: Schedule


# Masked pre-training and reconstruction are left out: this image is nearly all noise, so they
# would halve the speed and teach only the carrier's mean spectrum.
_SCHEDULE = Schedule(
    pretrain_steps=0,
    finetune_steps=8000,
    batch_size=32,
    finetune_learning_rate=2.5e-3,
    warmup_share=0.02,
    weight_decay=0.01,
    kind_weight=0.2,
    reconstruction_weight=0,
    steps_per_checkpoint=500,
    bfloat16=True,
)

MODEL_RECIPES = {
    "toy": ModelRecipe(
        24, 160, replace(_SCHEDULE, finetune_steps=8, batch_size=8, steps_per_checkpoint=4)
    ),
    "quick": ModelRecipe(
        600, 6000, replace(_SCHEDULE, finetune_steps=1500, batch_size=16, steps_per_checkpoint=250)
    ),
    "full": ModelRecipe(2400, 24000, _SCHEDULE),
}
