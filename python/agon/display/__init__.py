# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts of qt_monitor. Only ``tap`` and ``history`` may be imported without Qt."""
