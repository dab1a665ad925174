# SPDX-License-Identifier: GPL-3.0-or-later
"""A source block for any supported recording."""

import logging
import os
from fractions import Fraction
from typing import Any

import numpy as np

from agon_dsp.recordings import Recording, RecordingError, Segment, Timestamp, open_recording

from .source_block import WORK_DONE, SourceBlock

# The scheduler offers half a buffer a call, so Python is entered 760 times a second at 100 MS/s.
_BUFFER_SAMPLES = 1 << 18


class recording_source(SourceBlock):
    """Play any supported recording as complex floats, tagged as gr-uhd tags a stream.

    ``path`` is a file, or a ``Recording`` that is already open. ``samp_rate`` and ``options`` are
    those of ``open_recording``. Each segment's first sample carries ``rx_rate``, ``rx_freq`` if
    the centre is known, and ``rx_time`` if the time is known or the recording has lost samples.

    An exception cannot leave a block's thread. If reading fails midway the stream ends, and
    ``error`` holds the reason.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Recording,
        samp_rate: float | None = None,
        *,
        repeat: bool = False,
        **options: Any,
    ) -> None:
        if not isinstance(path, Recording):
            recording = open_recording(path, rate_hz=samp_rate, **options)
        elif samp_rate is None and not options:
            recording = path
        else:
            raise ValueError("an open Recording takes no options; give them to open_recording")
        super().__init__("recording_source", _BUFFER_SAMPLES)
        self.recording = recording
        self.error: RecordingError | None = None
        self._repeat = repeat
        self._has_loss = any(segment.samples_lost for segment in recording.segments)
        self._rewind()

    def set_repeat(self, repeat: bool) -> None:
        self._repeat = repeat

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        out = output_items[0]
        produced = 0
        while produced < len(out) and self.error is None and not self._ended:
            if self._position == self.recording.sample_count:
                if not self._repeat:
                    break
                self._rewind()
            try:
                count = self.recording.read_into(self._position, out[produced:])
            except RecordingError as error:
                self.error = error
                # GNU Radio's logger writes to standard output, which may be carrying records.
                logging.getLogger(__name__).error("%s", error)
                break
            self._tag_segments(self.nitems_written(0) + produced, count)
            self._position += count
            produced += count
        return produced or WORK_DONE

    def _rewind(self) -> None:
        self._position = 0
        self._next_segment = 0
        self._samples_lost = 0

    def _tag_segments(self, stream_offset: int, count: int) -> None:
        """Tag the segments that begin in the ``count`` samples just read."""
        segments = self.recording.segments
        while self._next_segment < len(segments):
            segment = segments[self._next_segment]
            ahead = segment.sample_start - self._position
            if ahead >= count:
                return
            self._next_segment += 1
            self._samples_lost += segment.samples_lost
            self._tag_segment(stream_offset + ahead, segment)

    def _tag_segment(self, offset: int, segment: Segment) -> None:
        rate_hz = segment.sample_rate_hz
        time = segment.time
        if time is None and self._has_loss:
            # A loss shows only as a jump in time, so count from zero like a radio's unset clock.
            elapsed_samples = self.recording.start + segment.sample_start + self._samples_lost
            time = Timestamp.from_seconds(elapsed_samples / Fraction(rate_hz))
        self._tag(offset, time, rate_hz, segment.center_hz)
