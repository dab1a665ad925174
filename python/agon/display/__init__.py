# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts of qt_monitor. ``tap`` is imported with the module, so it must not need Qt."""
