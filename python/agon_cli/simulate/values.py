# SPDX-License-Identifier: GPL-3.0-or-later
"""Argument types that the simulations share."""

import argparse
from collections.abc import Callable
from contextlib import suppress

from ..options import sample_count


def number(lowest: float, highest: float) -> Callable[[str], float]:
    # argparse names this function when float() refuses the text.
    def number(text: str) -> float:
        if not lowest <= (value := float(text)) <= highest:
            raise argparse.ArgumentTypeError(f"{text!r} is not from {lowest:g} to {highest:g}")
        return value

    return number


def whole_number(lowest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with suppress(argparse.ArgumentTypeError):
            if (value := sample_count(text)) >= lowest:
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, {lowest} or more")

    return parse
