# SPDX-License-Identifier: GPL-3.0-or-later
"""A subcommand that is several commands, each with options of its own."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variants:
    """Each name is a module of the subcommand's package. The first is the default."""

    option: str
    names: Sequence[str]
    implied_by: Mapping[str, str] = field(default_factory=dict)
    """Other options, each of which belongs to one variant and so chooses it."""

    def add_to(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            self.option,
            dest="variant",
            type=str.lower,
            choices=self.names,
            help=f"each has its own options, which --help then lists (default: {self.names[0]})",
        )

    def choose(self, parser: argparse.ArgumentParser, argv: Sequence[str]) -> str:
        """The variant that the arguments ask for. ``parser`` must be empty, and without help."""
        self.add_to(parser)
        given = {argument.partition("=")[0] for argument in argv}
        implied = (name for option, name in self.implied_by.items() if option in given)
        return parser.parse_known_args(argv)[0].variant or next(implied, self.names[0])
