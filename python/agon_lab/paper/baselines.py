# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's four learned baselines. It gives no layers for any, so the sizes are ours.

Each rebuilds an image [n, channels, columns, bins], learns from clean ones alone, and scores a
snapshot by its mean squared error.
"""

import torch
from torch import Tensor, nn

from agon_lab.network.config import NetworkConfig
from agon_lab.network.decoders import assemble_image
from agon_lab.network.encoder import EMBEDDING_SCALE, DualAttention, two_layer_perceptron
from agon_lab.training.objectives import Batch

_MAPS, _SHRINKAGE = 16, 8  # of the convolutional code: its channels, and each side's divisor
_WIDTH = 128


class Autoencoder(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config

    def rebuild(self, image: Tensor, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        """The image again, and any penalty to add to the mean squared error."""
        raise NotImplementedError

    def errors(self, tokens: Tensor) -> Tensor:
        image = assemble_image(tokens, self.config)
        return (self.rebuild(image, None)[0] - image).square().mean((1, 2, 3))

    def forward(self, batch: Batch, generator: torch.Generator) -> dict[str, Tensor]:
        image = assemble_image(batch.tokens, self.config)
        rebuilt, penalty = self.rebuild(image, generator if self.training else None)
        return {"total": (rebuilt - image).square().mean() + penalty}


class Convolutional(Autoencoder):
    """Three convolutions that each halve the image, and their mirror."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        down: list[nn.Module] = []
        up: list[nn.Module] = []
        for fewer, more in ((config.channels, 16), (16, 32), (32, 64)):
            down += [nn.Conv2d(fewer, more, 4, 2, 1), nn.ReLU()]
            up[:0] = [nn.ReLU(), nn.ConvTranspose2d(more, fewer, 4, 2, 1)]
        self.encoder = nn.Sequential(*down, nn.Conv2d(64, _MAPS, 1))
        self.decoder = nn.Sequential(nn.Conv2d(_MAPS, 64, 1), *up)

    def rebuild(self, image: Tensor, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        return self.decoder(self.encoder(image)), image.new_zeros(())


class Variational(Convolutional):
    """The same layers around a Gaussian code, which is sampled in training only."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        code_size = _MAPS * config.columns * config.bins // _SHRINKAGE**2
        self.to_moments = nn.Linear(code_size, 2 * _WIDTH)
        self.to_maps = nn.Linear(_WIDTH, code_size)

    def rebuild(self, image: Tensor, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        maps = self.encoder(image)
        mean, log_variance = self.to_moments(maps.flatten(1)).float().chunk(2, dim=1)
        code = mean
        if generator is not None:
            noise = torch.randn(mean.shape, generator=generator, device=mean.device)
            code = mean + noise * (log_variance / 2).exp()
        # Twice the divergence from N(0, 1), for each pixel: the bound for pixels of unit variance.
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / image.numel()
        return self.decoder(self.to_maps(code).reshape(maps.shape)), divergence


class _OverColumns(Autoencoder):
    """Reads the image as a sequence of columns, each with all its channels."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.column_size = config.channels * config.bins
        self.to_column = nn.Linear(_WIDTH, self.column_size)

    def states(self, columns: Tensor) -> Tensor:
        raise NotImplementedError

    def rebuild(self, image: Tensor, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        columns = self.to_column(self.states(image.transpose(1, 2).flatten(2)))
        return columns.unflatten(2, (image.shape[1], -1)).transpose(1, 2), image.new_zeros(())


class Recurrent(_OverColumns):
    """One LSTM's last state, repeated, drives another."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.encoder = nn.LSTM(self.column_size, _WIDTH, batch_first=True)
        self.decoder = nn.LSTM(_WIDTH, _WIDTH, batch_first=True)

    def states(self, columns: Tensor) -> Tensor:
        last = self.encoder(columns)[0][:, -1:]
        states: Tensor = self.decoder(last.expand(-1, columns.shape[1], -1))[0]
        return states


class _TransformerLayer(nn.Module):
    """PyTorch's own layer takes five times as long to train on a CPU in bfloat16."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = DualAttention(_WIDTH, heads=4, use_covariance=False)
        self.feed_forward = two_layer_perceptron(_WIDTH, 2 * _WIDTH, _WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)

    def forward(self, sequence: Tensor) -> Tensor:
        sequence = self.first_norm(sequence + self.attention(sequence))
        return self.second_norm(sequence + self.feed_forward(sequence))


class Transformer(_OverColumns):
    """TrID: self-attention over unpatched columns, before and after a narrow code."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.embedding = nn.Linear(self.column_size, _WIDTH)
        self.positions = nn.Parameter(torch.randn(config.columns, _WIDTH) * EMBEDDING_SCALE)
        code_width = self.column_size // _SHRINKAGE
        self.layers = nn.Sequential(
            _TransformerLayer(),
            nn.Linear(_WIDTH, code_width),
            nn.Linear(code_width, _WIDTH),
            _TransformerLayer(),
        )

    def states(self, columns: Tensor) -> Tensor:
        states: Tensor = self.layers(self.embedding(columns) + self.positions)
        return states


BASELINES: dict[str, type[Autoencoder]] = {
    "TrID": Transformer,
    "VAE": Variational,
    "CNN-AE": Convolutional,
    "LSTM-AE": Recurrent,
}
