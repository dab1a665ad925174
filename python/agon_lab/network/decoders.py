# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts that rebuild the image. They serve training and are never exported."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agon_lab.network.config import NetworkConfig
from agon_lab.network.encoder import EMBEDDING_SCALE, DualAttention, Encoder, two_layer_perceptron


def assemble_image(tokens: Tensor, config: NetworkConfig) -> Tensor:
    """Undo the patching: [n, T, P] to [n, channels, columns, bins]."""
    grid = tokens.reshape(
        -1,
        config.columns // config.patch_columns,
        config.bins // config.patch_bins,
        config.channels,
        config.patch_columns,
        config.patch_bins,
    )
    return grid.permute(0, 3, 1, 4, 2, 5).reshape(-1, config.channels, config.columns, config.bins)


def draw_visible_patches(count: int, config: NetworkConfig, generator: torch.Generator) -> Tensor:
    """For each of `count` examples, the patches left unmasked: ascending indices [n, visible]."""
    lots = torch.rand(count, config.patch_count, generator=generator, device=generator.device)
    return lots.argsort(1)[:, : config.visible_patch_count].sort(1).values


class MaskedDecoder(nn.Module):
    """Predicts every patch from the visible ones (equation 12), with one attention layer."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        self.mask_token = nn.Parameter(
            torch.empty(width).uniform_(-EMBEDDING_SCALE, EMBEDDING_SCALE)
        )
        self.norm = nn.LayerNorm(width)
        self.attention = DualAttention(width, config.heads, use_covariance=False)
        self.to_patch = two_layer_perceptron(width, width, config.patch_size)

    def forward(
        self, encoder: Encoder, tokens: Tensor, statistics: Tensor, visible: Tensor
    ) -> Tensor:
        """Tokens [n, T, P], of which the encoder sees those in `visible`, to [n, T, P]."""
        patches = encoder.embed_patches(tokens)
        index = visible[..., None].expand(-1, -1, patches.shape[-1])
        encoded = encoder(patches.gather(1, index), encoder.embed_statistics(statistics))
        visible_count = visible.shape[1]
        placeholders = (self.mask_token + encoder.positions).expand_as(patches)
        restored = placeholders.scatter(1, index, encoded[:, :visible_count])
        sequence = torch.cat([restored, encoded[:, visible_count:]], dim=1)
        sequence = sequence + self.attention(self.norm(sequence))
        return self.to_patch(sequence[:, : tokens.shape[1]])


class ReconstructionHead(nn.Module):
    """Rebuilds every patch from the one feature vector that the other heads read."""

    def __init__(self, config: NetworkConfig, feature_width: int) -> None:
        super().__init__()
        self.width = config.width
        self.to_sequence = nn.Linear(feature_width, config.patch_count * config.width)
        self.to_patch = nn.Linear(config.width, config.patch_size)

    def forward(self, features: Tensor) -> Tensor:
        """[n, feature_width] to tokens [n, T, P]."""
        sequence = self.to_sequence(features).unflatten(1, (-1, self.width))
        return self.to_patch(functional.gelu(sequence))
