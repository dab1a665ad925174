# SPDX-License-Identifier: GPL-3.0-or-later
"""The last seconds of a stream, as columns of a fixed number of samples."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

COLUMNS = 600
ROWS = 256
# Of the band's width. A carrier's estimated centre wobbles by far less.
_BAND_TOLERANCE = 0.1


class History:
    """Positions are those of the detector's records. NaN is unknown."""

    def __init__(self, rate_hz: float, length_s: float, first_sample: int) -> None:
        self.rate_hz = rate_hz
        self.column_samples = length_s * rate_hz / COLUMNS
        self.band_hz = (np.nan, np.nan)
        self.picture_db = np.full((COLUMNS, ROWS), np.nan, np.float32)
        self.probability = np.full(COLUMNS, np.nan)
        self.inr_db = np.full(COLUMNS, np.nan)
        self._first_column = int(first_sample / self.column_samples)

    @property
    def span(self) -> tuple[float, float]:
        """In samples."""
        start = self._first_column * self.column_samples
        return start, start + COLUMNS * self.column_samples

    def scroll_to(self, position: int) -> None:
        shift = int(np.ceil(position / self.column_samples)) - COLUMNS - self._first_column
        if shift > 0:
            self._first_column += shift
            for columns in (self.picture_db, self.probability, self.inr_db):
                columns[:-shift] = columns[shift:]
                columns[-shift:] = np.nan

    def columns(self, start: float, stop: float) -> slice:
        first, end = (each / self.column_samples - self._first_column for each in (start, stop))
        return slice(max(0, int(first)), min(COLUMNS, max(0, int(np.ceil(end)))))

    def show_band(self, lower_hz: float, upper_hz: float) -> None:
        """Move the picture to this band, unless it is nearly there. What it holds is kept."""
        band_hz = lower_hz, upper_hz
        if not np.allclose(band_hz, self.band_hz, 0, _BAND_TOLERANCE * (upper_hz - lower_hz)):
            old_hz = np.linspace(*self.band_hz, ROWS)
            rows = np.interp(np.linspace(*band_hz, ROWS), old_hz, np.arange(ROWS), -1, -1)
            rows = np.nan_to_num(rows, nan=-1).round().astype(int)
            self.picture_db[:] = np.where(rows >= 0, self.picture_db[:, rows], np.nan)
            self.band_hz = band_hz

    def paint(self, columns: slice, frequencies_hz: NDArray[np.float64], powers: ArrayLike) -> None:
        """Each row takes the mean of the bins in it, so that no tone falls between two."""
        step_hz = frequencies_hz[1] - frequencies_hz[0]
        bin_edges_hz = np.append(frequencies_hz, frequencies_hz[-1] + step_hz) - step_hz / 2
        row_edges_hz = np.linspace(*self.band_hz, ROWS + 1)
        sums = np.append(0, np.cumsum(powers, dtype=float)) * step_hz
        in_rows = np.diff(np.interp(row_edges_hz, bin_edges_hz, sums, np.nan, np.nan))
        self.picture_db[columns] = decibels(in_rows / np.diff(row_edges_hz))


def decibels(powers: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 * np.log10(np.where((powers > 0) & np.isfinite(powers), powers, np.nan))
