# SPDX-License-Identifier: GPL-3.0-or-later
"""The live display of a detector block."""

import math
import os
from typing import Any

from gnuradio import gr

from agon_dsp import _native

from .display.tap import FrameTap, Inbox


class qt_monitor(gr.hier_block2):
    """Show an ``interference_monitor`` or an ``lrfhss_recognizer``. ``widget`` is the QWidget.

    Connect the detector's ``events`` port and, of a recogniser, its IQ output and ``results`` too;
    ``connect_in`` does so. The rest is fetched from ``detector`` ``frame_rate`` times a second, so
    the stream never waits for drawing. The Calibrate button learns from ``calibration_snapshots``,
    and saves to ``profile_path`` if that is given.
    """

    def __init__(
        self,
        detector: Any,
        *,
        history_s: float = 30,
        frame_rate: float = 10,
        calibration_snapshots: int = 200,
        profile_path: str | os.PathLike[str] = "",
        fixed_gain: bool = False,
    ) -> None:
        if not hasattr(detector, "tuning"):
            raise TypeError("the detector must be an interference_monitor or an lrfhss_recognizer")
        if not 0 < history_s < math.inf:
            raise ValueError("the history must be a number of seconds above 0")
        if not 1 <= frame_rate <= 60:
            raise ValueError("the frame rate must be from 1 to 60 a second")
        fewest, most = _native.FEWEST_PROFILE_SNAPSHOTS, _native.MOST_PROFILE_SNAPSHOTS
        if not fewest <= calibration_snapshots <= most:
            raise ValueError(f"a profile takes from {fewest} to {most} snapshots")
        if not _native.profile_may_replace(os.fsencode(profile_path)):
            raise ValueError(f"Calibrate would overwrite {profile_path}, which is not a profile")

        # Detection must work where Qt is not installed.
        from PyQt5.QtWidgets import QApplication

        from .display.panel import Panel
        from .display.views import CarrierView, UplinkView

        if not QApplication.instance():  # or Qt aborts the program
            raise RuntimeError(
                "qt_monitor needs a QApplication: make one first or, in GNU Radio Companion, "
                "set Generate Options to QT GUI"
            )
        # A carrier's IQ and results come too fast for Python, so its monitor is polled instead.
        self._detector, self._takes_iq = detector, not hasattr(detector, "view")
        inputs = gr.io_signature(int(self._takes_iq), int(self._takes_iq), gr.sizeof_gr_complex)
        super().__init__("qt_monitor", inputs, gr.io_signature(0, 0, 0))
        self._inbox: Inbox
        view: CarrierView | UplinkView
        if self._takes_iq:
            self._inbox = tap = FrameTap()
            self.connect(self, *tap.chain)
            view = UplinkView(tap)
        else:
            self._inbox, view = Inbox(), CarrierView(detector)
        for port in self._inbox.ports:
            self.message_port_register_hier_in(port)
            self.msg_connect(self, port, self._inbox, port)
        self.widget = Panel(
            detector,
            self._inbox,
            view,
            history_s=history_s,
            frame_rate=frame_rate,
            calibration={
                "snapshots": calibration_snapshots,
                "path": os.fspath(profile_path),
                "fixed_gain": fixed_gain,
            },
        )

    def connect_in(self, flowgraph: Any) -> None:
        """Make every connection from the detector."""
        if self._takes_iq:
            flowgraph.connect(self._detector, self)
        for port in self._inbox.ports:
            flowgraph.msg_connect(self._detector, port, self, port)
