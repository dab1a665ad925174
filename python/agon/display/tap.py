# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of the display that is in the flowgraph: it keeps things for the window to fetch."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr
from numpy.typing import NDArray

from ..kept_block import KeptBlock

FRAME_SAMPLES = 2048
_MOST_FRAMES_PER_SECOND = 200
# Ten seconds of frames: the stream does not wait while drawing holds Python's lock.
_BUFFER_FRAMES = 10 * _MOST_FRAMES_PER_SECOND


class Tap(KeptBlock):
    """Takes a few frames of IQ a second. ``chain`` is the blocks to connect, ending with this."""

    def __init__(self, rate_hz: float, center_hz: float | None) -> None:
        super().__init__(name="display_tap", in_sig=[(np.complex64, FRAME_SAMPLES)], out_sig=None)
        # With no handler, messages wait in GNU Radio's own bounded queue, and outlast the stream.
        for port in ("events", "results"):
            self.message_port_register_in(pmt.intern(port))
        self.center_hz = center_hz
        self._frames: deque[NDArray[np.complex64]] = deque(maxlen=_BUFFER_FRAMES)
        self._framer = blocks.stream_to_vector(gr.sizeof_gr_complex, FRAME_SAMPLES)
        self._framer.set_min_output_buffer(0, 64)
        self._thinner = blocks.keep_one_in_n(gr.sizeof_gr_complex * FRAME_SAMPLES, 1)
        self._thinner.set_min_output_buffer(0, _BUFFER_FRAMES)
        self.set_rate(rate_hz)
        self.chain = (self._framer, self._thinner, self)
        self._is_started = False

    @property
    def position(self) -> int:
        """Samples that have passed."""
        return self._framer.nitems_read(0) if self._is_started else 0

    def take_frames(self) -> list[NDArray[np.complex64]]:
        return [self._frames.popleft() for _ in range(len(self._frames))]

    def take_records(self, port: str) -> Iterator[Any]:
        while (message := self.delete_head_nowait(pmt.intern(port))) is not None:
            yield pmt.to_python(message)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        self._is_started = True
        frames = input_items[0]
        if rate_hz := self._last_number("rx_rate", len(frames)):
            self.set_rate(rate_hz)
        if (center_hz := self._last_number("rx_freq", len(frames))) is not None:
            self.center_hz = center_hz
        self._frames.extend(frames.copy())
        return len(frames)

    def set_rate(self, rate_hz: float) -> None:
        if rate_hz > 0:
            self.rate_hz = rate_hz
            self._thinner.set_n(int(np.ceil(rate_hz / (FRAME_SAMPLES * _MOST_FRAMES_PER_SECOND))))

    def _last_number(self, key: str, count: int) -> float | None:
        values = (tag.value for tag in self.get_tags_in_window(0, 0, count, pmt.intern(key)))
        numbers = [pmt.to_double(v) for v in values if pmt.is_real(v) or pmt.is_integer(v)]
        return numbers[-1] if numbers and np.isfinite(numbers[-1]) else None
