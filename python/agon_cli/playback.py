# SPDX-License-Identifier: GPL-3.0-or-later
"""Run a flowgraph to the end of its recording, with progress, and end it in order on Ctrl-C."""

import signal
import sys
import threading
from typing import Any

_PROGRESS_INTERVAL_S = 0.2
_ERASE_LINE = "\r\x1b[K"


def play(flowgraph: Any, source: Any) -> bool:
    """Return whether the user interrupted. ``source`` is the flowgraph's ``recording_source``."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        # Stopping the flowgraph would drop the records on their way, and leave an event open.
        source.end()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait

    shows_progress = sys.stderr.isatty()
    earlier_handler = signal.signal(signal.SIGINT, interrupt)
    try:
        flowgraph.start()
        waiter = threading.Thread(target=flowgraph.wait, daemon=True)
        waiter.start()
        while waiter.is_alive():
            waiter.join(_PROGRESS_INTERVAL_S)
            if shows_progress:
                share = source.nitems_written(0) / source.recording.sample_count
                # The cursor returns, so that records on the same terminal overwrite the line.
                print(f"{_ERASE_LINE}{share:4.0%} read\r", end="", file=sys.stderr, flush=True)
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
        if shows_progress:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
    return interrupted
