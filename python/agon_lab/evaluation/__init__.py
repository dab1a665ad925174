# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures a model on the carrier benchmark, through the engine that the blocks run."""
