# SPDX-License-Identifier: GPL-3.0-or-later
"""CPU time of `event_recorder` and a source of zeros: bench/event_recorder.py [FOLDER]."""

import sys
import tempfile
import time
from pathlib import Path

import pmt
from gnuradio import agon, blocks, gr

RATE_HZ = 100e6
SAMPLE_COUNT = 1 << 27


def cpu_seconds(sink: gr.basic_block, has_event: bool) -> float:
    event = pmt.to_pmt({"id": 1, "sample_start": 0})
    key = pmt.intern("agon_event_start" if has_event else "other")
    tagged = blocks.vector_source_c([0], tags=[gr.python_to_tag((0, key, event, pmt.PMT_F))])
    zeros = blocks.null_source(gr.sizeof_gr_complex)
    both = blocks.stream_mux(gr.sizeof_gr_complex, (1, SAMPLE_COUNT - 1))
    for block in (zeros, both):
        block.set_min_output_buffer(0, 1 << 16)
    graph = gr.top_block()
    graph.connect(tagged, (both, 0))
    graph.connect(both, sink)
    graph.connect(zeros, (both, 1))
    started_s = time.process_time()
    graph.run()
    return time.process_time() - started_s


def main() -> None:
    for name in ("waiting", "recording", "file_sink"):
        with tempfile.TemporaryDirectory(dir=next(iter(sys.argv[1:]), None)) as folder:
            if name == "file_sink":
                sink = blocks.file_sink(gr.sizeof_gr_complex, f"{folder}/all.cf32")
            else:
                sink = agon.event_recorder(folder, RATE_HZ)
            seconds = cpu_seconds(sink, has_event=name == "recording")
            saved_mb = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
        speed = SAMPLE_COUNT / seconds / 1e6
        print(f"{name:12}{speed:6.0f} million samples a CPU second, {saved_mb:.0f} MB saved")


if __name__ == "__main__":
    main()
