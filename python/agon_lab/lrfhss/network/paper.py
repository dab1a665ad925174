# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's network, and our compact reconstructions of its three baselines."""

from collections.abc import Callable
from itertools import pairwise

import torch
from matplotlib import colormaps
from torch import Tensor, nn

from agon_lab.lrfhss import LABELS
from agon_lab.lrfhss.network.fusion import (
    Apply,
    Branch,
    Inputs,
    InstanceFusion,
    instance_classifier,
    positions_to_instances,
)
from agon_lab.lrfhss.network.mbconv import mbconv_stack

IMAGE_SIDE = 224
_WIDTH, _HIDDEN, _DROPOUT = 768, 384, 0.1
_FREQUENCY_INSTANCES, _FREQUENCY_WIDTH = 8, 64
_SUB_CONCEPTS = 8


class Plasma(nn.Module):
    """8-bit levels [n, H, W] to Plasma colours [n, 3, H, W] with ImageNet's normalisation."""

    def __init__(self) -> None:
        super().__init__()
        colours = torch.tensor(colormaps["plasma"](range(256), bytes=True)[:, :3]) / 255
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        self.colours = nn.Embedding.from_pretrained((colours - mean) / deviation)

    def forward(self, image: Tensor) -> Tensor:
        return self.colours(image.long()).permute(0, 3, 1, 2)


class Backbone(nn.Module):
    """A frozen DINOv2 or DINOv3 ViT, by hub name or folder: an image to its patch tokens."""

    def __init__(self, name: str) -> None:
        super().__init__()
        from transformers import AutoModel

        self.plasma = Plasma()
        # The fused attention is thirty times slower in bfloat16 on a CPU.
        self.vit = AutoModel.from_pretrained(
            name, attn_implementation="eager", use_safetensors=True
        )
        if not self.vit.config.model_type.startswith(("dinov2", "dinov3_vit")):
            raise ValueError(f"{name} is a {self.vit.config.model_type} model, not a DINO ViT")
        self.width: int = self.vit.config.hidden_size
        self.patches_a_side: int = IMAGE_SIDE // self.vit.config.patch_size
        self.eval().requires_grad_(False)

    def forward(self, image: Tensor) -> Tensor:
        # The class and register tokens come first.
        return self.vit(self.plasma(image)).last_hidden_state[:, -(self.patches_a_side**2) :]


def _frequency_layers() -> list[nn.Module]:
    """[n, 1, 8192] to [n, 64, 8]. The paper's table of these layers is lost."""
    return [
        Apply(lambda level_db: level_db / 20),
        *mbconv_stack(1, 8, (8, 16, 32, _FREQUENCY_WIDTH), (4, 2, 2)),
        nn.AvgPool1d(64 // _FREQUENCY_INSTANCES),
    ]


def make_paper(backbone_width: int, frequency_branch: bool = True) -> InstanceFusion:
    """Takes the backbone's output as `patches`: being frozen, it need see a record only once."""
    branches = [Branch("patches", [nn.Linear(backbone_width, _WIDTH)])]
    if frequency_branch:
        projection = nn.Linear(_FREQUENCY_WIDTH, _WIDTH)
        branches.append(
            Branch("spectrum", [*_frequency_layers(), positions_to_instances(), projection])
        )
    return InstanceFusion(branches, instance_classifier(_WIDTH, _HIDDEN, _DROPOUT))


def _image_layers(widths: tuple[int, ...], convolutions_a_stage: int) -> list[nn.Module]:
    """[n, 224, 224] to [n, C, 14, 14]. A stem of stride 4 stands for two full-size stages."""
    layers = [Plasma(), nn.Conv2d(3, widths[0], 4, 4), nn.BatchNorm2d(widths[0]), nn.ReLU()]
    for inputs, outputs in pairwise(widths):
        layers.append(nn.MaxPool2d(2))
        for each in (inputs, *[outputs] * (convolutions_a_stage - 1)):
            layers += [nn.Conv2d(each, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
    return layers


def _whole_record() -> nn.Module:
    """[n, C, ...] to one instance [n, 1, 2C] of means and maxima."""
    return Apply(
        lambda maps: torch.cat([maps.flatten(2).mean(2), maps.flatten(2).amax(2)], 1)[:, None]
    )


class _SideBySide(nn.Module):
    def __init__(self, *branches: Branch) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.cat([branch(inputs) for branch in self.branches], dim=2)


def _mlamc() -> InstanceFusion:
    branch = Branch("image", [*_image_layers((16, 32, 64), 1), _whole_record()])
    return InstanceFusion([branch], instance_classifier(128, 128, _DROPOUT))


def _miml_vgg() -> InstanceFusion:
    branch = Branch("image", [*_image_layers((16, 32, 64), 2), positions_to_instances()])
    best_sub_concept = Apply(lambda scores: scores.unflatten(2, (len(LABELS), -1)).amax(3))
    return InstanceFusion(
        [branch], nn.Sequential(nn.Linear(64, len(LABELS) * _SUB_CONCEPTS), best_sub_concept)
    )


def _mirnet() -> InstanceFusion:
    both = _SideBySide(
        Branch("image", [*_image_layers((16, 32, 64), 1), _whole_record()]),
        Branch("spectrum", [*_frequency_layers(), _whole_record()]),
    )
    return InstanceFusion([both], instance_classifier(128 + 2 * _FREQUENCY_WIDTH, 128, _DROPOUT))


BASELINES: dict[str, Callable[[], InstanceFusion]] = {
    "MLAMC": _mlamc,
    "MIML-VGG16": _miml_vgg,
    "MIRNet": _mirnet,
}
