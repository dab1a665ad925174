# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of the display that is in the flowgraph: it keeps things for the window to fetch."""

import math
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


class Inbox(KeptBlock):
    """Its ports have no handlers: messages wait in GNU Radio's bounded queue, even past the end."""

    ports: tuple[str, ...] = ("events",)

    def __init__(self, in_sig: list[Any] | None = None) -> None:
        super().__init__(name="display_inbox", in_sig=in_sig, out_sig=None)
        for port in self.ports:
            self.message_port_register_in(pmt.intern(port))

    def take_records(self, port: str) -> Iterator[Any]:
        while (message := self.delete_head_nowait(pmt.intern(port))) is not None:
            yield pmt.to_python(message)


class FrameTap(Inbox):
    """Also takes some frames of IQ. ``chain`` is the blocks to connect, ending with this."""

    ports = ("events", "results")

    def __init__(self) -> None:
        super().__init__([(np.complex64, FRAME_SAMPLES)])
        self._frames: deque[NDArray[np.complex64]] = deque(maxlen=_BUFFER_FRAMES)
        self._framer = blocks.stream_to_vector(gr.sizeof_gr_complex, FRAME_SAMPLES)
        self._framer.set_min_output_buffer(0, 64)
        self._thinner = blocks.keep_one_in_n(gr.sizeof_gr_complex * FRAME_SAMPLES, 1)
        self._thinner.set_min_output_buffer(0, _BUFFER_FRAMES)
        self.chain = (self._framer, self._thinner, self)
        self._is_started = False

    @property
    def position(self) -> int:
        """Samples that have passed."""
        return self._framer.nitems_read(0) if self._is_started else 0

    def set_rate(self, rate_hz: float) -> None:
        self._thinner.set_n(math.ceil(rate_hz / (FRAME_SAMPLES * _MOST_FRAMES_PER_SECOND)))

    def take_frames(self) -> list[NDArray[np.complex64]]:
        return [self._frames.popleft() for _ in range(len(self._frames))]

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        self._is_started = True
        self._frames.extend(input_items[0].copy())
        return len(input_items[0])
