# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of a training run."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to train. The loss weights default to the paper's."""

    pretrain_steps: int = 500
    finetune_steps: int = 5000
    batch_size: int = 2048
    pretrain_learning_rate: float = 1e-3
    finetune_learning_rate: float = 2e-3
    warmup_share: float = 0.05  # of each stage
    weight_decay: float = 0.05
    gradient_norm_limit: float = 1.0
    detection_weight: float = 1.0
    kind_weight: float = 0.5
    modulation_weight: float = 0.5
    reconstruction_weight: float = 0.5
    wavelet_weight: float = 1.0  # within the reconstruction loss
    image_dropout: float = 0.0  # share of fine-tuning examples whose whole image is zeroed
    steps_per_checkpoint: int = 500  # each checkpoint also validates and reports
    seed: int = 0
    constant_rate: bool = False  # no warm-up and no decay
    bfloat16: bool = False  # for the products of a training step, where the device has it

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            lowest = 1 if name in ("batch_size", "steps_per_checkpoint") else 0
            highest = 1 if name in ("warmup_share", "image_dropout") else math.inf
            if not lowest <= value <= highest:
                raise ValueError(f"{name} must be from {lowest} to {highest}, not {value}")

    def learning_rate_scale(self, step: int, stage_steps: int) -> float:
        """A linear warm-up to 1, then half a cosine towards 0. Steps count from 0."""
        if self.constant_rate:
            return 1.0
        warmup_steps = round(self.warmup_share * stage_steps)
        if step < warmup_steps:
            return (step + 1) / warmup_steps
        return (1 + math.cos(math.pi * (step - warmup_steps) / (stage_steps - warmup_steps))) / 2
