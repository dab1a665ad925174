# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulation, networks, training and evaluation. Needs no GNU Radio."""
