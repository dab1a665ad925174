# SPDX-License-Identifier: GPL-3.0-or-later
"""What the module's sources share: gr-uhd's tags, and an orderly end."""

import numpy as np
import pmt

from agon_dsp.recordings import Timestamp

from .kept_block import KeptBlock

WORK_DONE = -1


class SourceBlock(KeptBlock):
    def __init__(self, name: str, buffer_samples: int) -> None:
        super().__init__(name=name, in_sig=None, out_sig=[np.complex64])
        # The form without a port number prints a line each time.
        self.set_min_output_buffer(0, buffer_samples)
        self._ended = False

    def end(self) -> None:
        """End the stream here, so that the blocks after it flush."""
        self._ended = True

    def _tag(
        self, offset: int, time: Timestamp | None, rate_hz: float, center_hz: float | None
    ) -> None:
        tags = {}
        if time is not None:
            tags["rx_time"] = pmt.make_tuple(
                pmt.from_uint64(time.whole_s), pmt.from_double(time.fraction_s)
            )
        tags["rx_rate"] = pmt.from_double(rate_hz)
        if center_hz is not None:
            tags["rx_freq"] = pmt.from_double(center_hz)
        for key, value in tags.items():
            self.add_item_tag(0, offset, pmt.intern(key), value, pmt.intern(self.alias()))
