# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon`, with gr-uhd's source replaced by one that has its methods and sends its tags."""

import sys

import pmt
from gnuradio import blocks, uhd

from agon_cli.main import main
from flowgraphs import rx_time, tag
from monitor_runs import open_event_capture
from simulated_links import SNAPSHOT

_REAL = uhd.usrp_source


class StandIn(blocks.vector_source_c):
    def __init__(self, device, stream):
        assert (device, stream.cpu_format, stream.channels) == ("resource=RIO0", "fc32", [1])
        assert all(hasattr(_REAL, name) for name in vars(StandIn) if name[:4] in ("get_", "set_"))
        super().__init__([])

    def set_samp_rate(self, rate_hz):
        self.rate_hz = 200e6 / round(200e6 / rate_hz)

    def set_center_freq(self, request, channel):
        assert request.rf_freq == request.target_freq + 2e6
        self.center_hz = request.target_freq

    def set_gain(self, gain_db, channel):
        self.gain_db = min(gain_db, 31.5)

    def set_antenna(self, name, channel):
        self.antenna = name

    def set_time_now(self, time, board):
        assert time.get_real_secs() > 1.7e9
        tags = []
        for offset, lost in ((0, 0), (2 * SNAPSHOT, 50_000)):
            tags.append(rx_time(offset, lost))
            tags.append(tag(offset, "rx_rate", pmt.from_double(self.rate_hz)))
            tags.append(tag(offset, "rx_freq", pmt.from_double(self.center_hz)))
        self.set_data(open_event_capture().conj().tolist(), tags)

    def get_samp_rate(self):
        return self.rate_hz

    def get_center_freq(self, channel):
        return self.center_hz

    def get_gain(self, channel):
        return self.gain_db

    def get_antenna(self, channel):
        return self.antenna

    def get_antennas(self, channel):
        return ["TX/RX", "RX2"]

    def get_time_source(self, board):
        return "internal"


uhd.usrp_source = StandIn
sys.exit(main())
