# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon train`. The command itself lives in the lab, which also runs it without GNU Radio."""

from agon_lab.training.command import add_arguments, run

__all__ = ["add_arguments", "run"]
