# SPDX-License-Identifier: GPL-3.0-or-later
"""Trains in whole epochs, as the paper does. A finished checkpoint is only loaded."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from agon_lab.network.config import NetworkConfig
from agon_lab.training.checkpoint import Checkpoint
from agon_lab.training.examples import Examples
from agon_lab.training.objectives import Batch
from agon_lab.training.schedule import Schedule
from agon_lab.training.trainer import Stage, print_to_stderr, run_stage, training_device

BASELINE_LEARNING_RATE = 1e-3
SETTLED_GAIN = 0.002  # "until validation loss stabilizes": an epoch gains less than this share

History = list[dict[str, float]]  # the validation losses after each epoch


@dataclass(frozen=True)
class Course:
    """What to train on, and for how long."""

    examples: Examples
    validation: Examples
    epochs: int
    learning_rate: float
    least_gain: float | None = None


def start_as_he(module: nn.Module) -> None:
    """The initialisation that the paper cites."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def fit(
    name: str,
    objective: nn.Module,
    course: Course,
    config: NetworkConfig,
    schedule: Schedule,
    folder: Path,
) -> History:
    """Leaves `objective` trained, in evaluation mode, on the GPU if there is one."""
    device, count, size = training_device(), len(course.examples), schedule.batch_size
    steps_an_epoch = math.ceil(count / size)
    schedule = replace(schedule, steps_per_checkpoint=steps_an_epoch)
    training_set = Batch.on_device(course.examples, device)

    def draw(step: int, generator: torch.Generator) -> Batch:
        epoch, place = divmod(step, steps_an_epoch)
        order = np.random.default_rng([schedule.seed, epoch]).permutation(count)
        return training_set.take(torch.from_numpy(order[place * size :][:size]).to(device))

    stage = Stage(
        0,
        name,
        objective.to(device),
        course.epochs * steps_an_epoch,
        course.learning_rate,
        draw,
        Batch.on_device(course.validation, device),
        course.least_gain,
    )
    checkpoint = Checkpoint(folder, config, schedule, course.examples)
    run_stage(stage, schedule, checkpoint, print_to_stderr)
    objective.eval()
    return checkpoint.history
