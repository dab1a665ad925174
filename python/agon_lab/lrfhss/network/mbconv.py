# SPDX-License-Identifier: GPL-3.0-or-later
"""One-dimensional MBConv blocks with efficient channel attention."""

from collections.abc import Sequence

from torch import Tensor, nn

_EXPANSION = 2


class ChannelAttention(nn.Module):
    """Weights each channel by a convolution over the means of its neighbours (ECA)."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(1, 1, 3, padding=1, bias=False)

    def forward(self, series: Tensor) -> Tensor:
        return series * self.convolution(series.mean(2)[:, None]).sigmoid().transpose(1, 2)


class MBConv(nn.Module):
    """MobileNetV2's inverted residual, [n, C, L] to [n, C', L / stride]."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        hidden = _EXPANSION * inputs
        self.adds_input = stride == 1 and inputs == outputs
        self.layers = nn.Sequential(
            nn.Conv1d(inputs, hidden, 1, bias=False),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Conv1d(hidden, hidden, 5, stride, padding=2, groups=hidden, bias=False),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            ChannelAttention(),
            nn.Conv1d(hidden, outputs, 1, bias=False),
            nn.BatchNorm1d(outputs),
        )

    def forward(self, series: Tensor) -> Tensor:
        return series + self.layers(series) if self.adds_input else self.layers(series)


def mbconv_stack(
    channels: int, stem_stride: int, widths: Sequence[int], strides: Sequence[int]
) -> list[nn.Module]:
    """A strided stem to `widths[0]` channels, then a block for each stride."""
    stem = nn.Conv1d(
        channels, widths[0], 2 * stem_stride, stem_stride, stem_stride // 2, bias=False
    )
    blocks = map(MBConv, widths, widths[1:], strides)
    return [stem, nn.BatchNorm1d(widths[0]), nn.ReLU(), *blocks]
