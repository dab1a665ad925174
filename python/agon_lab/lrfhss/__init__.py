# SPDX-License-Identifier: GPL-3.0-or-later
"""Recognising compound interference on LR-FHSS uplinks: simulation, networks and experiments."""

LABELS = ("tone", "multitone", "band", "sweep", "pulse", "reactive_tone", "reactive_comb")
RECORD_S = 2.097152
STANDARD_BANDWIDTH_HZ = 136718.75
