# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon train --network paper`. The command lives in the lab, which runs without GNU Radio."""

from agon_lab.paper.command import add_arguments, run

__all__ = ["add_arguments", "run"]
