# SPDX-License-Identifier: GPL-3.0-or-later
"""Options and argument types that the simulations share."""

import argparse
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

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


def one_of(names: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        for name in names:
            if name.lower() == text.strip().lower():
                return name
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(names)}")

    return parse


def decibels(text: str) -> float:
    try:
        return number(-100, 100)(text.lower().removesuffix("db"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of decibels") from None


def add_output_arguments(
    parser: argparse.ArgumentParser, metavar: str, what: str, replaced: str
) -> None:
    """Add ``path`` or ``output``, ``force`` and ``seed``."""
    output = parser.add_mutually_exclusive_group(required=True).add_argument
    output("path", nargs="?", type=Path, metavar=metavar, help=what)
    output("--output", type=Path, metavar=metavar, help="the same, as an option")
    add = parser.add_argument
    add("--force", action="store_true", help=f"replace {replaced}")
    add("--seed", type=whole_number(0), default=0, metavar="N", help="default: %(default)s")
