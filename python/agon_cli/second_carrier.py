# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a carrier that is under another throughout, by its symbol rate's line in the residual.

The power of any pulse-shaped carrier beats at its symbol rate, and that of noise does not.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from agon_dsp.recordings import Recording

from .detect_report import Record
from .residual import SAMPLES_PER_SYMBOL, snapshots_of

_MOST_SNAPSHOTS = 500
_FEWEST_SNAPSHOTS = 8
_LEAST_SCORE = 7  # standard deviations, which noise reaches once in 1e8 searches
_RATES = (0.05, 1.2)  # over the wanted carrier's; framing has its lines below
_LINE_REACH = 12  # half bins on each side of a line
_SPUR_OVER_MEAN = 10


class Search(NamedTuple):
    snapshots: int
    symbol_rate_hz: float | None  # of the second carrier, if there is one

    @property
    def was_possible(self) -> bool:
        return self.snapshots >= _FEWEST_SNAPSHOTS


def search_under(recording: Recording, carrier: Record, snapshot_symbols: int) -> Search:
    """``carrier`` is one of a summary's. Only the first snapshots of the recording are read."""
    total: np.ndarray = np.zeros(1)
    count = 0
    for snapshot in islice(snapshots_of(recording, carrier, snapshot_symbols), _MOST_SNAPSHOTS):
        if snapshot.locked and not snapshot.seam:
            total, count = total + _beats(snapshot.residual, snapshot.rolloff), count + 1
    rate = _lone_line(total, count) if count >= _FEWEST_SNAPSHOTS else None
    return Search(count, rate and rate * carrier["symbol_rate"])


def _beats(residual: NDArray[np.complex64], rolloff: float) -> NDArray[np.float32]:
    """The spectrum of the power in the carrier's band, at every half bin."""
    spectrum = fft.fft(residual)
    in_band = np.abs(fft.fftfreq(len(residual))) < (1 + rolloff) / 2 / SAMPLES_PER_SYMBOL
    levels = np.abs(spectrum) ** 2
    # Two spurs would beat as well.
    spectrum *= in_band & (levels < _SPUR_OVER_MEAN * levels[in_band].mean())
    power = np.abs(fft.ifft(spectrum)) ** 2
    return np.asarray(np.abs(fft.rfft(power / power.mean() - 1, 2 * len(power))) ** 2)


def _lone_line(total: NDArray[np.floating], count: int) -> float | None:
    """Its frequency, in symbol rates of the wanted carrier."""
    rates = np.linspace(0, SAMPLES_PER_SYMBOL / 2, len(total))
    ratios = total / np.maximum(ndimage.median_filter(total, 201), 1e-6 * total.mean())
    # The wanted carrier leaves a line of its own.
    is_sought = (
        (rates > _RATES[0]) & (rates < _RATES[1]) & (abs(rates - 1) > _LINE_REACH * rates[1])
    )
    excess = np.where(is_sought, ratios - 1, 0)
    peak = int(excess.argmax())
    # The cube root makes a mean of powers nearly Gaussian.
    if 3 * np.sqrt(count) * (np.cbrt(ratios[peak]) - 1) < _LEAST_SCORE:
        return None
    # Frames, pilots and a repeating payload give rows of lines.
    others = np.delete(excess, np.arange(peak - _LINE_REACH, peak + _LINE_REACH + 1))
    return float(rates[peak]) if excess[peak] > 1.5 * others.max() else None
