# SPDX-License-Identifier: GPL-3.0-or-later
"""The shipped network: five small branches, and attention across their instances."""

import torch
from torch import Tensor, nn

from agon_lab.lrfhss.examples import DOMAINS
from agon_lab.lrfhss.network.fusion import (
    Branch,
    Inputs,
    InstanceFusion,
    instance_classifier,
    positions_to_instances,
)
from agon_lab.lrfhss.network.mbconv import mbconv_stack
from agon_lab.network.encoder import EMBEDDING_SCALE, two_layer_perceptron

WIDTH = 64
_HEADS = 2
_BLOCKS = 2
_SUMMARY_FEATURES = 13


class _AttentionBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.output = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), two_layer_perceptron(WIDTH, 2 * WIDTH, WIDTH)
        )

    def forward(self, bag: Tensor) -> Tensor:
        # Written out: PyTorch's fused attention is thirty times slower in bfloat16 on a CPU.
        query, key, value = (
            self.projection(bag).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        weights = ((query * (WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)).softmax(-1)
        bag = bag + self.output((weights @ value).transpose(1, 2).flatten(2))
        return bag + self.feed_forward(bag)


class _Mixer(nn.Module):
    """Tells each instance its place, the record's summary and each domain's mean; then attends."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(sum(DOMAINS.values()), WIDTH) * EMBEDDING_SCALE)
        self.context = two_layer_perceptron(
            _SUMMARY_FEATURES + len(DOMAINS) * WIDTH, 2 * WIDTH, WIDTH
        )
        self.summary = two_layer_perceptron(_SUMMARY_FEATURES, WIDTH, WIDTH)
        self.blocks = nn.Sequential(*(_AttentionBlock() for _ in range(_BLOCKS)))

    def forward(self, bag: Tensor, inputs: Inputs) -> Tensor:
        summary = inputs["summary"]
        means = [domain.mean(1) for domain in bag.split(list(DOMAINS.values()), dim=1)]
        context = self.context(torch.cat([summary, *means], dim=1)) + self.summary(summary)
        return self.blocks(bag + self.places + context[:, None])


def _convolution(inputs: int, outputs: int, stride: tuple[int, int]) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    ]


def _describer(features: int) -> list[nn.Module]:
    return [
        nn.Linear(features, 2 * WIDTH),
        nn.GELU(),
        two_layer_perceptron(2 * WIDTH, WIDTH, WIDTH),
    ]


def make_ours() -> InstanceFusion:
    image = [
        *_convolution(4, 16, (2, 2)),
        *_convolution(16, 32, (2, 2)),
        *_convolution(32, WIDTH, (2, 1)),
    ]
    branches = [
        Branch("image", [*image, positions_to_instances()]),
        Branch(
            "spectrum",
            [*mbconv_stack(8, 2, (24, 32, WIDTH, WIDTH), (2, 2, 1)), positions_to_instances()],
        ),
        Branch("series", [*mbconv_stack(5, 4, (16, 32, WIDTH), (2, 2)), positions_to_instances()]),
        Branch("lines", _describer(32)),
        Branch("hops", _describer(84)),
    ]
    return InstanceFusion(branches, instance_classifier(WIDTH, WIDTH, dropout=0), _Mixer())
