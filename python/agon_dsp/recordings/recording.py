# SPDX-License-Identifier: GPL-3.0-or-later
"""An opened recording: one channel of one stretch of a file, as complex floats."""

from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .errors import errors_naming
from .timeline import Segment


@dataclass(frozen=True)
class Recording:
    """Made by ``open_recording``. It holds no open file, so it needs no closing.

    Positions count from the first sample of the stretch; add ``start`` for the place in the file.
    """

    path: Path
    sample_rate_hz: float
    start: int
    sample_count: int
    segments: tuple[Segment, ...]
    channel: int
    lnb_lo_hz: float | None
    invert: bool
    dataset: Dataset = field(repr=False)

    @property
    def format(self) -> str:
        """The container: ``sigmf``, ``tdms``, ``wav``, ``file_meta`` or ``raw``."""
        return self.dataset.container

    @property
    def is_real(self) -> bool:
        """Whether Q is zero, so that the spectrum is its own mirror image."""
        return not self.dataset.sample_format.is_complex

    @property
    def center_hz(self) -> float | None:
        """The radio frequency at 0 Hz in the first segment."""
        return self.segments[0].center_hz

    def segment_at(self, position: int) -> Segment:
        """The one that holds ``position``; outside the stretch, the nearest."""
        later = bisect_right(self.segments, position, key=lambda each: each.sample_start)
        return self.segments[max(0, later - 1)]

    def read_into(self, position: int, out: NDArray[np.complex64]) -> int:
        """Fill ``out`` from ``position`` on, and return the count: short only at the end."""
        if out.dtype != np.complex64 or out.ndim != 1 or not out.flags.c_contiguous:
            raise TypeError("out must be a contiguous one-dimensional complex64 array")
        if position < 0:
            raise ValueError(f"position {position} is negative")
        out = out[: max(0, self.sample_count - position)]
        with errors_naming(self.path):
            self.dataset.read_into(self.start + position, self.channel, out)
        if self.invert:
            np.conjugate(out, out=out)
        return len(out)

    def read(self, position: int = 0, count: int | None = None) -> NDArray[np.complex64]:
        """Return up to ``count`` samples in a new array; by default, all that remain."""
        remaining = max(0, self.sample_count - position)
        out = np.empty(remaining if count is None else min(count, remaining), np.complex64)
        self.read_into(position, out)
        return out
