# SPDX-License-Identifier: GPL-3.0-or-later
"""The network that is exported: the encoder and the heads that decide."""

import torch
from torch import Tensor, nn

from agon_lab.network.config import NetworkConfig
from agon_lab.network.encoder import Encoder


class Agon(nn.Module):
    """Tokens [n, T, P], and statistics [n, S] if configured, to logits."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.feature_width = config.width * (3 if config.statistic_count else 1)
        hidden_width = config.head_hidden_width
        self.encoder = Encoder(config)
        self.shared_head = nn.Sequential(nn.Linear(self.feature_width, hidden_width), nn.GELU())
        self.detection_head = nn.Linear(hidden_width, 1)
        self.kind_head = (
            nn.Linear(hidden_width, config.kind_classes) if config.kind_classes else None
        )
        self.modulation_head = nn.Linear(hidden_width, config.modulation_classes)

    def features(self, tokens: Tensor, statistics: Tensor | None) -> Tensor:
        """The vector that every head reads, [n, feature_width].

        It is the mean of the encoded patches. A statistics token stands beside that twice, encoded
        and as it was embedded, so that the heads have a path which the image cannot disturb.
        """
        statistics_token = self.encoder.embed_statistics(statistics)
        encoded = self.encoder(self.encoder.embed_patches(tokens), statistics_token)
        if statistics_token is None:
            return encoded.mean(1)
        patches, encoded_statistics = encoded.split([self.config.patch_count, 1], dim=1)
        parts = [patches.mean(1, keepdim=True), encoded_statistics, statistics_token]
        return torch.cat(parts, dim=1).reshape(-1, self.feature_width)

    def decide(self, features: Tensor) -> dict[str, Tensor]:
        """`logit` [n], `kind` [n, kinds] if configured, and `modulation` [n, modulations]."""
        hidden = self.shared_head(features)
        logits = {"logit": self.detection_head(hidden).reshape(-1)}
        if self.kind_head is not None:
            logits["kind"] = self.kind_head(hidden)
        logits["modulation"] = self.modulation_head(hidden)
        return logits

    def forward(self, tokens: Tensor, statistics: Tensor | None = None) -> dict[str, Tensor]:
        return self.decide(self.features(tokens, statistics))
