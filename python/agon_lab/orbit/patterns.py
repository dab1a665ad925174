# SPDX-License-Identifier: GPL-3.0-or-later
"""ITU-R reference antenna patterns. Angles are degrees off the axis, and gains dBi."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

SPEED_OF_LIGHT_M_S = 299792458.0
SMALLEST_DISH_WAVELENGTHS = 20
_TINY_DEG = 1e-9  # keeps the logarithm finite on the axis, where another piece applies


def dish_gain_dbi(angle_deg: ArrayLike, diameter_wavelengths: float) -> Floats:
    """S.1428-1, an earth station that receives."""
    size, angle = diameter_wavelengths, np.maximum(angle_deg, _TINY_DEG)
    if size < SMALLEST_DISH_WAVELENGTHS:
        raise ValueError(
            f"ITU-R S.1428 needs a dish {SMALLEST_DISH_WAVELENGTHS} wavelengths wide, "
            f"and this one is {size:.1f}"
        )
    envelope = 29 - 25 * np.log10(angle)
    outer: list[tuple[float, ArrayLike]]
    if size > 100:
        peak, plateau = 20 * np.log10(size) + 8.4, 15 * np.log10(size) - 1
        plateau_end = 15.85 * size**-0.6
        outer = [(10, envelope), (34.1, 34 - 30 * np.log10(angle)), (80, -12), (120, -7)]
        behind = -12
    else:
        peak, plateau = 20 * np.log10(size) + 7.7, 29 - 25 * np.log10(95 / size)
        plateau_end = 95 / size
        outer = [(33.1, envelope), (80, -9), (120, -4 if size > 25 else -5)]
        behind = -9 if size > 25 else -5
    main_lobe = (20 / size * np.sqrt(peak - plateau), peak - 0.0025 * (size * angle) ** 2)
    return _pieces(angle, [main_lobe, (plateau_end, plateau), *outer], behind)


def leo_beam_gain_dbi(
    angle_deg: ArrayLike, peak_dbi: float, half_width_deg: float, floor_dbi: float = 0
) -> Floats:
    """S.1528 recommends 1.3, a satellite in low orbit."""
    widths = np.maximum(angle_deg, _TINY_DEG) / half_width_deg
    side_lobes = np.maximum(peak_dbi - 6.75 - 25 * np.log10(widths / 1.5), floor_dbi)
    return np.where(widths <= 1.5, peak_dbi - 3 * widths**2, side_lobes)


def general_beam_gain_dbi(
    angle_deg: ArrayLike, peak_dbi: float, half_width_deg: float, floor_dbi: float = 0
) -> Floats:
    """S.1528 recommends 1.2, for a circular beam whose near side lobes are 20 dB down."""
    angle = np.maximum(angle_deg, _TINY_DEG)
    widths, near_dbi = angle / half_width_deg, peak_dbi - 20
    pieces = [
        (2.58 * half_width_deg, peak_dbi - 3 * widths**1.5),
        (6.32 * half_width_deg, near_dbi),
        (90, np.maximum(near_dbi - 25 * np.log10(widths / 6.32), floor_dbi)),
    ]
    return _pieces(angle, pieces, max(0, peak_dbi / 4 - 5))


def isotropic_gain_dbi(
    angle_deg: ArrayLike, peak_dbi: float, half_width_deg: float, floor_dbi: float = 0
) -> Floats:
    """The full EIRP in every direction, as the paper's equation 2 reads."""
    return np.full(np.shape(angle_deg), peak_dbi, float)


BEAM_PATTERNS = {
    "leo": leo_beam_gain_dbi,
    "general": general_beam_gain_dbi,
    "isotropic": isotropic_gain_dbi,
}


def _pieces(angle: Floats, pieces: list[tuple[float, ArrayLike]], beyond: float) -> Floats:
    """Each piece is the angle at which it ends, and its gain."""
    return np.select([angle <= end for end, _ in pieces], [gain for _, gain in pieces], beyond)
