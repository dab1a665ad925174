# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph holds no reference to a Python block, and crashes if one is collected too soon."""

from typing import Any

from gnuradio import gr

_in_flowgraphs: set["KeptBlock"] = set()


class KeptBlock(gr.sync_block):
    """Lives from when it is connected until its flowgraph stops."""

    def to_basic_block(self) -> Any:
        _in_flowgraphs.add(self)
        return super().to_basic_block()

    def stop(self) -> bool:
        _in_flowgraphs.discard(self)
        return True
