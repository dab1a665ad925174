# SPDX-License-Identifier: GPL-3.0-or-later
"""The training losses. Each is a scalar tensor, computed without waiting for the device."""

import torch
from torch import Tensor
from torch.nn import functional

from agon_lab.network.wavelet import wavelet_levels
from agon_lab.training.examples import NO_LABEL

WAVELET_LEVELS = 3


def masked_loss(predicted: Tensor, tokens: Tensor, visible: Tensor) -> Tensor:
    """Equation 16: mean squared error over the patches of [n, T, P] not in `visible` [n, V]."""
    errors = (predicted - tokens).square().mean(-1).scatter(1, visible, 0.0)
    return errors.sum() / (errors.numel() - visible.numel())


def detection_loss(logit: Tensor, interfered: Tensor, weight: Tensor) -> Tensor:
    """Equation 28 as a weighted mean; all are [n]."""
    total = functional.binary_cross_entropy_with_logits(
        logit, interfered.to(logit.dtype), weight, reduction="sum"
    )
    return total / weight.sum().clamp(min=torch.finfo(weight.dtype).tiny)


def class_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Equation 29 over the examples that have a label, and 0 if none has; [n, classes] and [n]."""
    total = functional.cross_entropy(logits, labels.long(), ignore_index=NO_LABEL, reduction="sum")
    return total / (labels != NO_LABEL).sum().clamp(min=1)


def reconstruction_loss(predicted: Tensor, image: Tensor, wavelet_weight: float) -> Tensor:
    """Equation 30 on [n, channels, columns, bins], with each L1 norm taken as a mean."""
    error = predicted - image
    # The transform is linear, so transforming the error does the work of two transforms.
    by_level = [level.abs().mean() for level in wavelet_levels(error, WAVELET_LEVELS)]
    return error.abs().mean() + wavelet_weight * torch.stack(by_level).sum()
