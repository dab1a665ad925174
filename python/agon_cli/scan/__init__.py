# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon scan`: run a detector over many recordings, on Dask."""

from .command import add_arguments, run

__all__ = ["add_arguments", "run"]
