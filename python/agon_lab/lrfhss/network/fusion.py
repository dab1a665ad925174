# SPDX-License-Identifier: GPL-3.0-or-later
"""The network that every method is an instance of.

Shapes: n records, T instances of width D, 7 labels.
"""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from agon_lab.lrfhss import LABELS

Inputs = Mapping[str, Tensor]


class Branch(nn.Module):
    """Makes instances [n, T, D] of one input, by layers that give [n, D, ...] or [n, T, D]."""

    def __init__(self, source: str, layers: Sequence[nn.Module]) -> None:
        super().__init__()
        self.source = source
        self.layers = nn.Sequential(*layers)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.layers(inputs[self.source])


class Apply(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.forward = function


def positions_to_instances() -> nn.Module:
    """A convolution's [n, D, ...] to [n, T, D], in row-major order."""
    return Apply(lambda maps: maps.flatten(2).transpose(1, 2))


def instance_classifier(width: int, hidden: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        *(
            layer
            for inputs in (width, hidden)
            for layer in (
                nn.Linear(inputs, hidden),
                nn.LayerNorm(hidden),
                nn.GELU(),
                nn.Dropout(dropout),
            )
        ),
        nn.Linear(hidden, len(LABELS)),
    )


class InstanceFusion(nn.Module):
    """Branches fill one bag, one classifier scores every instance, and the highest score counts."""

    def __init__(
        self, branches: Sequence[nn.Module], classifier: nn.Module, mixer: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        self.mixer = mixer
        self.classifier = classifier

    def bag(self, inputs: Inputs) -> Tensor:
        bag = torch.cat([branch(inputs) for branch in self.branches], dim=1)
        return self.mixer(bag, inputs) if self.mixer else bag

    def forward(self, inputs: Inputs) -> Tensor:
        """Every instance's logits [n, T, 7]."""
        return self.classifier(self.bag(inputs))

    def pooled(self, inputs: Inputs) -> Tensor:
        """The bag's logits [n, 7]. Only the winners have a gradient, so only they keep a graph."""
        bag = self.bag(inputs)
        with torch.no_grad():
            was_training = self.classifier.training
            winners = self.classifier.eval()(bag).argmax(1)
            self.classifier.train(was_training)
        chosen = bag.gather(1, winners[..., None].expand(-1, -1, bag.shape[-1]))
        return self.classifier(chosen).diagonal(dim1=1, dim2=2)
