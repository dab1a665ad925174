# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the paper's network quick to train, by tying weights that have the same job.

The 16 columns of a patch are alike: each is the same measurement at another moment. So the
network's 256 channels are read as 16 features of each column, [feature][column], and every layer
is made to treat the columns alike. That leaves about 20,000 free parameters, each of which learns
from all 16 columns at once. The graph is unchanged, and `untie` leaves ordinary weights.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from agon_lab.network.agon import Agon


class _Repeated(nn.Module):
    """One value for each feature, along the last axis."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, values: Tensor) -> Tensor:
        return values.repeat_interleave(self.columns, -1)

    def right_inverse(self, full: Tensor) -> Tensor:
        return full[..., :: self.columns].clone()


class _Matrix(nn.Module):
    """A column's outputs are one matrix times its own inputs, plus another times their mean.

    Inputs are laid out [group][column][item]: a patch has channels and bins, a layer only features.
    """

    def __init__(self, columns: int, items: int = 1) -> None:
        super().__init__()
        self.columns, self.items = columns, items

    def forward(self, pair: Tensor) -> Tensor:
        """[2, features out, groups, items] to the layer's weight."""
        own, mean = pair[:, :, None, :, None, :]
        same = torch.eye(self.columns, device=pair.device)[:, None, :, None]
        return (own * same + mean / self.columns).flatten(2).flatten(0, 1)

    def right_inverse(self, full: Tensor) -> Tensor:
        """Keeps a random initial weight's gain, not its values."""
        own = full[:: self.columns].unflatten(1, (-1, self.columns, self.items))[:, :, 0]
        return torch.stack([own * math.sqrt(self.columns), torch.zeros_like(own)])


class _Pooled(_Repeated):
    """A weight that reads each feature's mean over the columns."""

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(values) / self.columns

    def right_inverse(self, full: Tensor) -> Tensor:
        return super().right_inverse(full) * self.columns


class _Positions(_Repeated):
    """The same at every moment, so that a position only says which frequencies a patch holds."""

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__(columns)
        self.rows = rows

    def forward(self, values: Tensor) -> Tensor:
        return super().forward(values).repeat(self.rows, 1)

    def right_inverse(self, full: Tensor) -> Tensor:
        return super().right_inverse(full[: len(full) // self.rows])


def tie(network: Agon) -> None:
    """Ties a new network's weights, and gives them a good start."""
    config, encoder = network.config, network.encoder
    columns = config.patch_columns
    register = parametrize.register_parametrization
    for module in list(encoder.blocks.modules()):
        for name, _ in list(module.named_parameters(recurse=False)):
            is_matrix = isinstance(module, nn.Linear) and name == "weight"
            register(module, name, _Matrix(columns) if is_matrix else _Repeated(columns))
    register(encoder.patch_embedding, "weight", _Matrix(columns, config.patch_bins))
    register(encoder, "positions", _Positions(columns, config.columns // columns))
    register(network.shared_head[0], "weight", _Pooled(columns))
    _start_in_lags(network)
    _quieten_attention(network)


@torch.no_grad()
def _start_in_lags(network: Agon) -> None:
    """Makes the patch embedding and the first convolution undo the PWVD's Fourier transform.

    A bin sums many products x(t + τ/2)·x(t − τ/2), and is Gaussian whatever the signal. The
    products themselves are not: their spread shows whether the envelope is that of one carrier.
    At lags of 0, 4, 8, … the cosine repeats from patch to patch but for its sign, so one embedding
    serves every patch, and the convolution adds up neighbours.
    """
    config = network.config
    parameters = dict(network.encoder.named_parameters())
    half_turns = torch.arange(config.width // config.patch_columns // 2).repeat_interleave(2)
    angles = math.pi * half_turns[:, None] * torch.arange(config.patch_bins) / config.patch_bins
    # I + Q does not depend on the carrier's phase; I − Q shows a constellation that is not round.
    q_signs = torch.tensor([1.0, -1.0]).repeat(len(half_turns) // 2)
    cosines = angles.cos() / config.patch_bins
    embedding = parameters["patch_embedding.parametrizations.weight.original"]
    embedding[0] = torch.stack([cosines, cosines * q_signs[:, None]], 1)
    taps = parameters["blocks.0.convolution.parametrizations.taps.original"]
    taps[0], taps[1], taps[2] = 0.0, 1.0, 0.6 * (-1.0) ** half_turns


@torch.no_grad()
def _quieten_attention(network: Agon) -> None:
    """Random values and covariance terms would drown the first layers' features."""
    features = network.config.width // network.config.patch_columns
    for name, parameter in network.named_parameters():
        if name.endswith("projection.parametrizations.weight.original"):
            parameter[:, 2 * features :] *= 0.1
        elif name.endswith("projection.parametrizations.bias.original"):
            parameter.zero_()


def untie(network: Agon) -> None:
    for module in list(network.modules()):
        for name in list(getattr(module, "parametrizations", ())):
            parametrize.remove_parametrizations(module, name)
