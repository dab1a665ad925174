# SPDX-License-Identifier: GPL-3.0-or-later
"""The one state, in a word and a colour, with a line about it."""

from PyQt5 import QtCore, QtWidgets

_LOOKS = {
    "clean": ("CLEAN", "#1a7f45"),
    "interference": ("INTERFERENCE", "#cf2e2e"),
    "no_carrier": ("NO CARRIER", "#a36a00"),
    "no_data": ("NO DATA", "#566070"),
}


class Banner(QtWidgets.QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.state = ""
        self.word, self.detail = QtWidgets.QLabel(), QtWidgets.QLabel()
        self.word.setStyleSheet("font-size: 26px; font-weight: bold")
        self.detail.setStyleSheet("font-size: 14px")
        # A reason may quote a file's name. A long one must not widen the window.
        self.detail.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.detail.setWordWrap(True)
        row = QtWidgets.QHBoxLayout(self)
        row.setContentsMargins(18, 8, 18, 8)
        row.setSpacing(24)
        row.addWidget(self.word)
        row.addWidget(self.detail, stretch=1)

    def show_state(self, state: str, detail: str) -> None:
        if state != self.state:
            self.state = state
            word, colour = _LOOKS[state]
            self.word.setText(word)
            self.setStyleSheet(f"background: {colour}; color: white; border-radius: 6px")
        self.detail.setText(detail)
