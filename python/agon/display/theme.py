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
QTreeWidget::item {{ padding: 2px 6px 2px 1px; }}
QTreeWidget {{ background: {PANEL}; border: none; }}
QHeaderView::section {{ background: {PANEL}; color: {DIM_TEXT}; border: none; padding: 4px; }}
QPushButton {{ background: #303a49; border: none; border-radius: 6px; padding: 16px 20px; }}
QPushButton:hover {{ background: #3e4b5e; }}
QPushButton:disabled {{ background: {PANEL}; color: {DIM_TEXT}; }}
"""
