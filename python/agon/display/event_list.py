# SPDX-License-Identifier: GPL-3.0-or-later
"""Events and notices, newest first."""

import html

from PyQt5 import QtGui, QtWidgets

from . import theme
from .wording import Record, band_of, carriers_of, duration, level_of, name_of

_MOST_ROWS = 500
_HEADINGS = ("Start", "Length", "Event", "INR", "Frequency", "Width")


class EventList(QtWidgets.QTreeWidget):
    def __init__(self, shows_inr: bool) -> None:
        super().__init__()
        self.setHeaderLabels(_HEADINGS)
        self.setRootIsDecorated(False)
        self.setColumnHidden(_HEADINGS.index("INR"), not shows_inr)
        mode = QtWidgets.QHeaderView.ResizeMode
        self.header().setSectionResizeMode(mode.ResizeToContents)
        self.header().setSectionResizeMode(len(_HEADINGS) - 1, mode.Stretch)
        self.header().setStretchLastSection(False)
        self.header().setResizeContentsPrecision(0)  # only the rows in sight
        self._open_rows: dict[int, QtWidgets.QTreeWidgetItem] = {}  # by the event's id

    def add_event(self, event: Record, rate_hz: float) -> None:
        """The end of an event rewrites the row of its start."""
        row = self._open_rows.pop(event["id"], None) or self._new_row()
        is_open = event["type"] == "event_start"
        if is_open:
            self._open_rows[event["id"]] = row
        length, level = "ongoing", ""
        if not is_open:
            length, level = duration(event["sample_count"] / rate_hz), level_of(event)
        name = name_of(event) + carriers_of(event)
        cells = _start_of(event, rate_hz), length, name, level, *band_of(event)
        for column, text in enumerate(cells):
            row.setText(column, text)
            row.setForeground(column, QtGui.QColor(theme.ALARM if is_open else theme.TEXT))

    def add_notice(self, notice: Record, rate_hz: float) -> None:
        row = self._new_row()
        name = notice["notice"].replace("_", " ")
        row.setText(0, f"{_start_of(notice, rate_hz)}   {name}: {notice['message']}")
        row.setToolTip(0, f"<p>{html.escape(notice['message'])}</p>")
        row.setForeground(0, QtGui.QColor(theme.DIM_TEXT))
        row.setFirstColumnSpanned(True)

    def _new_row(self) -> QtWidgets.QTreeWidgetItem:
        self.insertTopLevelItem(0, row := QtWidgets.QTreeWidgetItem())
        old = self.takeTopLevelItem(_MOST_ROWS)
        self._open_rows = {key: each for key, each in self._open_rows.items() if each is not old}
        return row


def _start_of(record: Record, rate_hz: float) -> str:
    if time := record["time"]:
        return time[len("2000-01-01T") : len("2000-01-01T00:00:00")] + "Z"
    return duration(record["sample_start"] / rate_hz)
