# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's colours and type."""

BACKGROUND = "#14181f"
PANEL = "#1d232d"
TEXT = "#dfe5ee"
DIM_TEXT = "#94a0b3"
RECEIVED = "#5fb0ff"
RESIDUAL = "#ffb454"
EVENT = "#5ee6d0"
ALARM = "#ff7b72"
FONT_PIXELS = 12

STYLE_SHEET = f"""
QWidget {{ background: {BACKGROUND}; color: {TEXT}; font-size: {FONT_PIXELS}px; }}
QTreeWidget::item {{ padding: 2px 4px 2px 1px; }}
QTreeWidget {{ background: {PANEL}; border: none; }}
QHeaderView::section {{ background: {PANEL}; color: {DIM_TEXT}; border: none; padding: 4px; }}
QScrollBar {{ background: {PANEL}; width: 10px; height: 10px; }}
QScrollBar::handle {{ background: #4a5566; border-radius: 5px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QPushButton {{ background: #303a49; border: none; border-radius: 6px; padding: 16px 20px; }}
QPushButton:hover {{ background: #3e4b5e; }}
QPushButton:disabled {{ background: {PANEL}; color: {DIM_TEXT}; }}
"""
