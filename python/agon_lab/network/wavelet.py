# SPDX-License-Identifier: GPL-3.0-or-later
"""A differentiable two-dimensional db4 wavelet transform with periodic edges."""

from functools import cache

import torch
from torch import Tensor

# The Daubechies scaling filter with four vanishing moments.
_DB4_LOW_PASS = (
    0.2303778133088965,
    0.7148465705529157,
    0.6308807679298589,
    -0.027983769416859854,
    -0.18703481171909309,
    0.030841381835560764,
    0.0328830116668852,
    -0.010597401785069032,
)


@cache
def _analysis_matrix(size: int, device: torch.device) -> Tensor:
    """One level as an orthogonal [size, size] matrix: low-pass rows, then high-pass rows."""
    half = size // 2
    rows = torch.arange(half)
    matrix = torch.zeros(size, size)
    for tap, low_pass in enumerate(_DB4_LOW_PASS):
        # Centred on each pair of samples, which is PyWavelets' "periodization" alignment.
        columns = (2 * rows + tap + 1 - len(_DB4_LOW_PASS) // 2) % size
        matrix[rows, columns] += low_pass
        matrix[half + rows, columns] += (-1) ** tap * _DB4_LOW_PASS[-1 - tap]
    return matrix.to(device)


def wavelet_levels(image: Tensor, levels: int) -> list[Tensor]:
    """The four sub-bands of each level of [..., rows, columns], finest level first.

    Level k is one tensor [..., rows / 2^k, columns / 2^k] whose quadrants are the sub-bands. The
    approximation is the first quadrant, and is the input of the next level.
    """
    rows, columns = image.shape[-2:]
    if rows % 2**levels or columns % 2**levels:
        raise ValueError(f"an image of {rows} x {columns} cannot be halved {levels} times")
    transforms = []
    for _ in range(levels):
        along_columns = image[..., :rows, :columns] @ _analysis_matrix(columns, image.device).T
        image = _analysis_matrix(rows, image.device) @ along_columns
        transforms.append(image)
        rows, columns = rows // 2, columns // 2
    return transforms
