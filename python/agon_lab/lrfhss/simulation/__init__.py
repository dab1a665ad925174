# SPDX-License-Identifier: GPL-3.0-or-later
"""LR-FHSS uplinks and their interferers. Needs no torch."""
