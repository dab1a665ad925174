# SPDX-License-Identifier: GPL-3.0-or-later
"""The Agon paper: its model as shipped, its baselines and its experiments."""
