# SPDX-License-Identifier: GPL-3.0-or-later
"""Complete what a live source's tags say about frequency and time."""

import time
from collections.abc import Callable
from fractions import Fraction

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.agon.kept_block import KeptBlock

from agon_dsp.recordings import Timestamp


class Retagger(KeptBlock):
    """Pass IQ, conjugated if ``invert``, with each ``rx_freq`` put through ``to_rf_hz``.

    With ``add_time``, each ``rx_rate`` gains an ``rx_time`` from the host's clock. gr-soapy marks
    an overflow by sending its tags again, and only a jump in time makes that a gap.
    """

    def __init__(self, to_rf_hz: Callable[[float], float], invert: bool, add_time: bool) -> None:
        super().__init__(name="retagger", in_sig=[np.complex64], out_sig=[np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._to_rf_hz, self._invert, self._add_time = to_rf_hz, invert, add_time

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples, out = input_items[0], output_items[0]
        if self._invert:
            np.conjugate(samples, out=out)
        else:
            out[:] = samples
        for tag in self.get_tags_in_window(0, 0, len(out)):
            key, value = str(tag.key), tag.value
            if key == "rx_freq" and (pmt.is_real(value) or pmt.is_integer(value)):
                value = pmt.from_double(self._to_rf_hz(pmt.to_double(value)))
            elif key == "rx_rate" and self._add_time:
                age_s = (self.nitems_read(0) + len(out) - tag.offset) / pmt.to_double(value)
                whole_s, fraction_s = Timestamp.from_seconds(Fraction(time.time() - age_s))
                rx_time = pmt.make_tuple(pmt.from_uint64(whole_s), pmt.from_double(fraction_s))
                self.add_item_tag(0, tag.offset, pmt.intern("rx_time"), rx_time)
            self.add_item_tag(0, tag.offset, tag.key, value, tag.srcid)
        return len(out)
