# SPDX-License-Identifier: GPL-3.0-or-later
"""The window of `agon monitor --gui` ends its stream in order."""

import json
import os
import signal

import pytest
from gnuradio import agon, gr
from PyQt5 import QtCore

from agon_cli import window
from agon_dsp.recordings import write_sigmf
from simulated_links import RATE_HZ, capture


@pytest.fixture
def parts(qt, tmp_path, monkeypatch):
    """A flowgraph with endless interference, its source and its monitor."""
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    path = write_sigmf(tmp_path / "link", [capture(bursts=((4, 60),))], RATE_HZ)
    source, monitor = agon.recording_source(path, repeat=True), agon.interference_monitor(RATE_HZ)
    flowgraph = gr.top_block()
    flowgraph.connect(source, monitor, agon.event_sink(tmp_path / "records.jsonl"))
    return flowgraph, source, monitor


@pytest.mark.parametrize("by_signal", [False, True])
def test_closing_writes_the_end_of_every_event(qt, parts, tmp_path, by_signal):
    def close_once_alarmed():
        if parts[2].status()["state"] == "interference":
            timer.stop()
            os.kill(os.getpid(), signal.SIGTERM) if by_signal else qt.closeAllWindows()

    timer = QtCore.QTimer(timeout=close_once_alarmed)
    timer.start(20)
    window.show(*parts)
    types = [json.loads(line)["type"] for line in (tmp_path / "records.jsonl").open()]
    assert types.count("event") == types.count("event_start") > 0
    assert types[-1] == "summary"


def test_a_failure_closes_the_window_and_is_raised(parts):
    def fail():
        raise RuntimeError("the radio has gone")

    with pytest.raises(RuntimeError, match="has gone"):
        window.show(*parts, run=fail)


def test_no_screen_is_an_error_and_not_an_abort(parts, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(RuntimeError, match="no screen"):
        window.show(*parts)
