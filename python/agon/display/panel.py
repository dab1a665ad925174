# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's widget. On a timer it fetches what is new, and draws it."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
import pmt
from PyQt5 import QtCore, QtWidgets

from . import theme
from .banner import Banner
from .event_list import EventList
from .history import History
from .plots import Mark, TrendPlot
from .tap import Tap
from .views import CarrierView, UplinkView
from .wording import Record, band_of, level_of, name_of

# An event may come and go between two frames.
_LEAST_ALARM_S = 1.0
_MOST_BOXES = 40


class Panel(QtWidgets.QWidget):
    def __init__(
        self,
        detector: Any,
        tap: Tap,
        view: CarrierView | UplinkView,
        *,
        history_s: float,
        frame_rate: float,
        first_sample: int,
        calibration: Record,
    ) -> None:
        super().__init__()
        self._detector, self._tap, self.view = detector, tap, view
        self._history_s, self._first_sample = history_s, first_sample
        self._calibration = calibration
        self.history = History(tap.rate_hz, history_s, first_sample)
        self._events: deque[Record] = deque(maxlen=_MOST_BOXES)
        self._passed = self._reported = first_sample
        self._alarm_until_s = -math.inf
        self._is_calibrating = False

        has_carrier = isinstance(view, CarrierView)
        self.banner = Banner()
        self.calibrate_button = QtWidgets.QPushButton("Calibrate")
        self.calibrate_button.setToolTip(
            "While the link is clean, learn what it looks like,\nto find far weaker interference"
        )
        self.calibrate_button.clicked.connect(self._calibrate)
        self.event_list = EventList(shows_inr=has_carrier)
        self.probability = TrendPlot("Probability", theme.EVENT, (0, 1), is_last=not has_carrier)
        self.inr = TrendPlot("INR (dB)", theme.RESIDUAL, (-5, 5), is_last=True)
        self._lay_out()
        if not has_carrier:
            self.calibrate_button.hide()
            self.inr.hide()

        self.timer = QtCore.QTimer(self)
        self.timer.timeout.connect(self.refresh)
        self.timer.start(round(1000 / frame_rate))
        self.refresh()

    def refresh(self) -> None:
        if self._tap.rate_hz != self.history.rate_hz:
            self.history = History(self._tap.rate_hz, self._history_s, self._first_sample)
        records = list(self._tap.take_records("events"))
        for record in records:
            self._take(record)
        status, passed = self._detector.status(), self._tap.position
        self._show_state(status)

        # With `hold` the IQ lags the results, and without it they lag the IQ.
        passed, reported = (self._first_sample + each for each in (passed, status["samples_in"]))
        if not records and (passed, reported) == (self._passed, self._reported):
            return
        self.history.scroll_to(max(passed, reported))
        self.view.follow(self.history, self._tap, status, self._passed, passed)
        self._passed, self._reported = passed, reported
        self._draw_history()

    def _lay_out(self) -> None:
        self.setAttribute(QtCore.Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(theme.STYLE_SHEET)
        self.setMinimumSize(960, 600)
        policy = QtWidgets.QSizePolicy.Policy
        self.setSizePolicy(policy.Expanding, policy.Expanding)
        top, middle = QtWidgets.QHBoxLayout(), QtWidgets.QHBoxLayout()
        left, right = QtWidgets.QVBoxLayout(), QtWidgets.QVBoxLayout()
        view = self.view
        for layout, widgets in (
            (top, {self.banner: 1, self.calibrate_button: 0}),
            (
                left,
                {view.spectrum: 32, view.time_frequency: 28, self.probability: 12, self.inr: 17},
            ),
            (right, {view.side: 32, self.event_list: 57}),
        ):
            for widget, stretch in widgets.items():
                if layout is not top:
                    # Or each asks for 600 by 480, and the shares count for nothing.
                    widget.setSizePolicy(policy.Ignored, policy.Ignored)
                layout.addWidget(widget, stretch)
        middle.addLayout(left, 3)
        middle.addLayout(right, 2)
        whole = QtWidgets.QVBoxLayout(self)
        whole.addLayout(top)
        whole.addLayout(middle, 1)

    def _take(self, record: Record) -> None:
        match record["type"]:
            case "event_start" | "event":
                if self._events and self._events[-1]["type"] == "event_start":
                    self._events.pop()
                self._events.append(record)
                self.event_list.add_event(record, self.history.rate_hz)
                if record["type"] == "event_start":
                    self._alarm_until_s = time.monotonic() + _LEAST_ALARM_S
            case "notice":
                self.event_list.add_notice(record, self.history.rate_hz)
                self._is_calibrating &= record["notice"] not in ("calibrated", "calibration_failed")

    def _show_state(self, status: Record) -> None:
        state, detail = self._describe(status)
        self.banner.show_state(state, detail)
        is_judging = state in ("clean", "interference")
        self.calibrate_button.setEnabled(is_judging and not self._is_calibrating)
        self.calibrate_button.setText("Calibrating…" if self._is_calibrating else "Calibrate")

    def _describe(self, status: Record) -> tuple[str, str]:
        # Rounded down: all was judged only if all was.
        percent = math.floor(1000 * status["samples_judged"] / max(status["samples_in"], 1)) / 10
        totals = f"Events: {status['events']}. Samples judged: {percent:g}%."
        if error := self._detector.error:
            return "no_data", f"The detector failed: {error}"
        state = "interference" if time.monotonic() < self._alarm_until_s else status["state"]
        if state == "interference" and self._events:
            event = self._events[-1]
            # What an event's start says grows stale if the interferer changes.
            latest = status if status["interference"] else event
            level = level_of(latest) and f"INR {level_of(latest)}"
            middle, _ = band_of(event)
            place = middle and f"first seen at {middle}"
            detail = ", ".join(filter(None, (name_of(latest), level, place)))
        elif state == "clean":
            cnr = "" if status["cnr_db"] is None else f"; C/N {status['cnr_db']:.1f} dB"
            detail = f"no event in progress{cnr}"
        else:
            detail = status["reason"] or "waiting for the first result"
        return state, f"{detail[:1].upper()}{detail[1:]}.\n{totals}"

    def _draw_history(self) -> None:
        history = self.history
        marks = [mark for mark in map(self._mark, self._events) if mark.stop > history.span[0]]
        is_open = bool(marks) and self._events[-1]["type"] == "event_start"
        self.view.spectrum.mark(marks[-1] if is_open else None)
        self.view.time_frequency.draw(history, marks)
        self.probability.draw(history, history.probability)
        self.inr.draw(history, history.inr_db)

    def _mark(self, event: Record) -> Mark:
        start = event["sample_start"]
        is_open = event["type"] == "event_start"
        stop = self._reported if is_open else start + event["sample_count"]
        band_hz = event["freq_lower_hz"], event["freq_upper_hz"]
        if None in band_hz:
            band_hz = tuple(np.nan_to_num(self.history.band_hz))
        return Mark(start, stop, *band_hz, f"{name_of(event)} {level_of(event)}")

    def _calibrate(self) -> None:
        request = {"command": "calibrate", **self._calibration}
        self._detector._post(pmt.intern("control"), pmt.to_pmt(request))
        self._is_calibrating = True
        self._show_state(self._detector.status())
