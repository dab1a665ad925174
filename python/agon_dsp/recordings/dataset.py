# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the samples of a file lie, whatever its container, and the one path that reads them."""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import RecordingError
from .sample_format import CF32, SampleFormat

MAX_CHANNELS = 1024

# Stored bytes are converted in pieces that stay in a core's own cache.
PIECE_BYTES = 1 << 18


@dataclass(frozen=True)
class Capture:
    """What the file says of the samples from ``sample_start`` up to the next capture."""

    sample_start: int = 0
    byte_offset: int = 0
    center_hz: float | None = None
    unix_time_s: Fraction | None = None
    time_resolution_s: Fraction = Fraction(1)
    samples_lost: int = 0
    sample_rate_hz: float | None = None  # only where a container lets it change


@dataclass(frozen=True)
class Dataset:
    """Interleaved samples in one file. The first capture starts at sample 0."""

    container: str
    path: Path
    sample_format: SampleFormat
    channel_count: int
    sample_rate_hz: float | None
    captures: tuple[Capture, ...]
    end_byte: int
    metadata_path: Path | None = None  # of a SigMF pair
    archived_document: dict[str, Any] | None = None  # the metadata inside a SigMF archive
    header_path: Path | None = None  # of detached File Meta headers
    rate_flaw: str | None = None  # why the rate that the file states is of no use
    channel_name: str | None = None  # in a TDMS file

    @property
    def files(self) -> list[Path]:
        """All that the recording is made of."""
        return [path for path in (self.path, self.metadata_path, self.header_path) if path]

    @property
    def frame_bytes(self) -> int:
        return self.sample_format.sample_bytes * self.channel_count

    @property
    def sample_count(self) -> int:
        """The whole samples present, though the metadata may promise more."""
        count = 0
        for capture in self.captures:
            present = max(0, self.end_byte - capture.byte_offset) // self.frame_bytes
            if capture.sample_start <= count:
                count = capture.sample_start + present
        return count

    def read_into(self, file_position: int, channel: int, out: NDArray[np.complex64]) -> None:
        """Fill ``out``. No file stays open, so a dataset can go to any thread or process."""
        index = bisect_right(self.captures, file_position, key=lambda each: each.sample_start) - 1
        with self.path.open("rb") as file:
            while len(out):
                capture = self.captures[index]
                index += 1
                count = len(out)
                if index < len(self.captures):
                    count = min(count, self.captures[index].sample_start - file_position)
                skipped_bytes = (file_position - capture.sample_start) * self.frame_bytes
                file.seek(capture.byte_offset + skipped_bytes)
                self._read_run(file, channel, out[:count])
                out = out[count:]
                file_position += count

    def _read_run(self, file: BufferedReader, channel: int, out: NDArray[np.complex64]) -> None:
        if self.sample_format == CF32 and self.channel_count == 1 and np.little_endian:
            read_exactly(file, out.view(np.uint8))
            return
        piece_samples = PIECE_BYTES // self.frame_bytes
        scratch = np.empty(min(piece_samples, len(out)) * self.frame_bytes, np.uint8)
        for first in range(0, len(out), piece_samples):
            piece = out[first : first + piece_samples]
            stored = scratch[: len(piece) * self.frame_bytes]
            read_exactly(file, stored)
            self.sample_format.decode(stored, channel, piece)


def read_exactly(file: BufferedReader, stored: NDArray[np.uint8]) -> None:
    if file.readinto(stored.data) != len(stored):
        raise RecordingError("the file became shorter while it was being read")
