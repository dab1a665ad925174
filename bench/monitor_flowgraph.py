# SPDX-License-Identifier: GPL-3.0-or-later
"""The flowgraph that speed.py times: a file through the monitor, with its defaults, to a sink.

Usage: monitor_flowgraph.py RECORDING.cf32 SAMPLE_RATE_HZ
"""

import json
import sys

from gnuradio import agon, blocks, gr


def main(path: str, sample_rate_hz: str) -> None:
    source = blocks.file_source(gr.sizeof_gr_complex, path)
    monitor = agon.interference_monitor(float(sample_rate_hz))
    flowgraph = gr.top_block()
    flowgraph.connect(source, monitor, blocks.null_sink(gr.sizeof_gr_complex))
    flowgraph.run()
    print(json.dumps(monitor.summary()))


if __name__ == "__main__":
    main(*sys.argv[1:])
