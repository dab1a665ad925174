# SPDX-License-Identifier: GPL-3.0-or-later
"""One training loop for every method, and the choice of thresholds."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from agon_lab.lrfhss.examples import UNSURE, Examples, is_exact
from agon_lab.lrfhss.network.fusion import InstanceFusion
from agon_lab.training.checkpoint import RunCheckpoint
from agon_lab.training.schedule import Schedule
from agon_lab.training.trainer import has_bfloat16, training_device

_CANDIDATE_THRESHOLDS = np.linspace(0, 1, 101)
_PLATEAU_EPOCHS = 3


@dataclass(frozen=True)
class Plan:
    """The defaults are the paper's for training on single interferers."""

    epochs: int = 100
    learning_rate: float = 1e-3
    batch_size: int = 32
    weight_decay: float = 1e-4
    probability_shift: float = 0.05  # of the asymmetric loss
    negative_focus: float = 4.0  # its exponent for absent labels; that for present ones is 0
    early_stop_epochs: int = 6
    # Ours: AdamW on a cosine to the last epoch, in place of Adam with plateaus and the best epoch.
    anneals: bool = False
    clean_weight: float = 1.0
    instance_weight: float = 0.0  # of a loss on where the evidence lies
    seed: int = 0


def asymmetric_loss(logits: Tensor, labels: Tensor, shift: float, negative_focus: float) -> Tensor:
    """For each label. With no shift and no focus it is the cross-entropy."""
    negative = -functional.logsigmoid(-logits)
    if shift or negative_focus:
        shifted = (logits.sigmoid() - shift).clamp(min=0)
        negative = -(shifted**negative_focus) * (1 - shifted).clamp(min=1e-8).log()
    return torch.where(labels > 0, -functional.logsigmoid(logits), negative) * (labels != UNSURE)


def best_thresholds(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each category the threshold of highest F1, or the middle one of several that tie."""
    flagged = (probabilities > _CANDIDATE_THRESHOLDS[:, None, None]) & (labels != UNSURE)
    f1 = 2 * (flagged & (labels > 0)).sum(1) / np.maximum(flagged.sum(1) + (labels > 0).sum(0), 1)
    ties = (_CANDIDATE_THRESHOLDS[column == column.max()] for column in f1.T)
    return np.array([each[len(each) // 2] for each in ties])


def half_precision() -> torch.autocast:
    device = training_device()
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def batches(examples: Examples, order: np.ndarray, size: int) -> Iterator[dict[str, Tensor]]:
    for rows in np.array_split(order, math.ceil(len(order) / size)):
        yield {
            name: torch.from_numpy(each[rows]).to(training_device()).float()
            for name, each in examples.items()
        }


@torch.no_grad()
def logits_of(network: InstanceFusion, examples: Examples) -> Tensor:
    network.to(training_device()).eval()
    order = np.arange(len(examples["labels"]))
    with half_precision():
        return (
            torch.cat([network(batch).amax(1) for batch in batches(examples, order, 32)])
            .float()
            .cpu()
        )


def predict(network: InstanceFusion, examples: Examples) -> np.ndarray:
    return logits_of(network, examples).sigmoid().numpy()


def _loss(network: InstanceFusion, batch: dict[str, Tensor], plan: Plan) -> Tensor:
    labels = batch["labels"]
    with half_precision():
        scores = network(batch) if plan.instance_weight else network.pooled(batch)[:, None]
    scores = scores.float()
    losses = asymmetric_loss(scores.amax(1), labels, plan.probability_shift, plan.negative_focus)
    if plan.instance_weight:
        misplaced = functional.binary_cross_entropy_with_logits(
            scores, batch["marks"], reduction="none"
        )
        losses = losses + plan.instance_weight * misplaced.sum(1) * batch.get("is_marked", 1)
    is_clean = (labels == 0).all(1)
    return (losses.sum(1) * torch.where(is_clean, plan.clean_weight, 1.0)).mean()


def fit(
    network: InstanceFusion,
    examples: Examples,
    validation: Examples,
    plan: Plan,
    progress: Callable[[str], None],
    checkpoint: RunCheckpoint | None = None,
) -> np.ndarray:
    """Trains in place, and returns the thresholds. Only a plan that anneals can resume."""
    network.to(training_device())
    count = len(examples["labels"])
    steps_an_epoch = math.ceil(count / plan.batch_size)
    optimiser = (torch.optim.AdamW if plan.anneals else torch.optim.Adam)(
        [each for each in network.parameters() if each.requires_grad],
        plan.learning_rate,
        weight_decay=plan.weight_decay,
        fused=True,
    )
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, patience=_PLATEAU_EPOCHS)
    if checkpoint and checkpoint.step:
        checkpoint.restore(network, optimiser)
        progress(f"resuming after epoch {checkpoint.step}")
    best_loss, best_epoch, best_weights = math.inf, 0, {}
    for epoch in range(checkpoint.step if checkpoint else 0, plan.epochs):
        rng = np.random.default_rng([plan.seed, epoch])
        torch.manual_seed(int(rng.integers(1 << 62)))
        network.train()
        for step, batch in enumerate(batches(examples, rng.permutation(count), plan.batch_size)):
            if plan.anneals:
                scale = Schedule().learning_rate_scale(
                    epoch * steps_an_epoch + step, plan.epochs * steps_an_epoch
                )
                optimiser.param_groups[0]["lr"] = plan.learning_rate * scale
            optimiser.zero_grad()
            _loss(network, batch, plan).backward()
            if plan.anneals:
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()

        logits, labels = logits_of(network, validation), torch.from_numpy(validation["labels"])
        loss = (
            asymmetric_loss(logits, labels, plan.probability_shift, plan.negative_focus)
            .sum(1)
            .mean()
            .item()
        )
        exact = is_exact(logits.numpy() > 0, validation["labels"]).mean()
        progress(
            f"epoch {epoch + 1} of {plan.epochs}: validation loss {loss:.4f}, exact {exact:.3f}"
        )
        if checkpoint:
            checkpoint.save(0, epoch + 1, network, optimiser)
        if plan.anneals:
            continue
        plateau.step(loss)
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= plan.early_stop_epochs:
            break
    if not plan.anneals:
        network.load_state_dict(best_weights)
    return best_thresholds(predict(network, validation), validation["labels"])
