# SPDX-License-Identifier: GPL-3.0-or-later
"""What the live display costs: CPU time in the flowgraph's threads, and for each frame drawn."""

import argparse
import threading
import time

from gnuradio import agon, blocks, gr
from PyQt5 import QtCore, QtWidgets


def cpu_seconds(path: str, count: int, shown: bool) -> tuple[float, float, int]:
    """Of the flowgraph and of the window, and the frames drawn."""
    source, flowgraph = agon.recording_source(path, repeat=True), gr.top_block()
    rate_hz = source.recording.sample_rate_hz
    monitor = agon.interference_monitor(rate_hz, hold=False, threads=0)
    head, sink = blocks.head(gr.sizeof_gr_complex, count), blocks.null_sink(gr.sizeof_gr_complex)
    flowgraph.connect(source, head, monitor, sink)
    frames: list[None] = []
    if shown:
        display = agon.qt_monitor(monitor, history_s=count / rate_hz / 2)
        display.connect_in(flowgraph)
        display.widget.timer.timeout.connect(lambda: frames.append(None))
        display.widget.resize(1280, 760)
        display.widget.show()
    runner, loop = threading.Thread(target=flowgraph.run), QtCore.QEventLoop()
    timer = QtCore.QTimer()
    timer.timeout.connect(lambda: runner.is_alive() or loop.quit())
    timer.start(100)
    process_s, window_s = time.process_time(), time.thread_time()
    runner.start()
    loop.exec()
    window_s = time.thread_time() - window_s
    if shown:
        display.widget.timer.stop()
    return time.process_time() - process_s - window_s, window_s, len(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", help="such as one from `agon simulate`; it is repeated")
    parser.add_argument("--count", type=int, default=100_000_000, help="samples a run")
    arguments = parser.parse_args()
    application = QtWidgets.QApplication(["bench", "-platform", "offscreen"])
    for shown in (False, True) * 2:
        stream_s, window_s, frames = cpu_seconds(arguments.recording, arguments.count, shown)
        drawing = f", {1e3 * window_s / frames:.1f} ms for each of {frames} frames" if shown else ""
        print(f"{'with' if shown else 'without'} the display: {stream_s:.2f} s{drawing}")
    application.quit()


if __name__ == "__main__":
    main()
