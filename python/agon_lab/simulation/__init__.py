# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded simulation of satellite links and their interferers, in NumPy."""
