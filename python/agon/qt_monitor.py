# SPDX-License-Identifier: GPL-3.0-or-later
"""The live display of a detector block."""

import math
import os
from typing import Any

from gnuradio import gr

from agon_dsp import _native

from .display.tap import Tap


class qt_monitor(gr.hier_block2):
    """Show an ``interference_monitor`` or an ``lrfhss_recognizer``. ``widget`` is the QWidget.

    Connect the detector's IQ output, its ``events`` port and, of a recogniser, ``results``;
    ``connect_in`` does so. The rest is fetched from ``detector`` ``frame_rate`` times a second, so
    the stream never waits for drawing.

    ``samp_rate``, ``center_freq`` and ``first_sample`` are the detector's. The Calibrate button
    learns from ``calibration_snapshots``, and saves to ``profile_path`` if that is given.
    """

    def __init__(
        self,
        detector: Any,
        samp_rate: float,
        center_freq: float | None = None,
        *,
        history_s: float = 30,
        frame_rate: float = 10,
        band: tuple[float, float] | None = None,
        first_sample: int = 0,
        calibration_snapshots: int = 200,
        profile_path: str | os.PathLike[str] = "",
        fixed_gain: bool = False,
    ) -> None:
        if not hasattr(detector, "set_samp_rate") or not hasattr(detector, "status"):
            raise TypeError("the detector must be an interference_monitor or an lrfhss_recognizer")
        if not (0 < samp_rate < math.inf and 0 < history_s < math.inf):
            raise ValueError("the sample rate and the history must be above 0")
        if not 1 <= frame_rate <= 60:
            raise ValueError("the frame rate must be from 1 to 60 a second")
        if band and not band[0] < band[1]:
            raise ValueError("the band's lower edge must come first")
        fewest, most = _native.FEWEST_PROFILE_SNAPSHOTS, _native.MOST_PROFILE_SNAPSHOTS
        if not fewest <= calibration_snapshots <= most:
            raise ValueError(f"a profile takes from {fewest} to {most} snapshots")

        # Detection must work where Qt is not installed.
        from PyQt5.QtWidgets import QApplication

        from .display.panel import Panel
        from .display.views import CarrierView, UplinkView

        if not QApplication.instance():  # or Qt aborts the program
            raise RuntimeError(
                "qt_monitor needs a QApplication: make one first or, in GNU Radio Companion, "
                "set Generate Options to QT GUI"
            )
        iq = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("qt_monitor", iq, gr.io_signature(0, 0, 0))
        self._tap = Tap(samp_rate, center_freq)
        self.connect(self, *self._tap.chain)
        has_carrier = hasattr(detector, "view")
        # A carrier's results come too fast for Python, so they are sampled instead.
        self._ports = ("events",) if has_carrier else ("events", "results")
        for port in self._ports:
            self.message_port_register_hier_in(port)
            self.msg_connect(self, port, self._tap, port)
        self._detector = detector
        self.widget = Panel(
            detector,
            self._tap,
            CarrierView(detector) if has_carrier else UplinkView(band),
            history_s=history_s,
            frame_rate=frame_rate,
            first_sample=first_sample,
            calibration={
                "snapshots": calibration_snapshots,
                "path": os.fspath(profile_path),
                "fixed_gain": fixed_gain,
            },
        )

    def connect_in(self, flowgraph: Any) -> None:
        """Make every connection from the detector."""
        flowgraph.connect(self._detector, self)
        for port in self._ports:
            flowgraph.msg_connect(self._detector, port, self, port)

    def set_samp_rate(self, samp_rate: float) -> None:
        self._tap.set_rate(samp_rate)

    def set_center_freq(self, center_freq: float | None) -> None:
        self._tap.center_hz = center_freq
