# SPDX-License-Identifier: GPL-3.0-or-later
"""Fits the `field` model to one station's captures."""
