# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon recognize`: `agon detect`, with the LR-FHSS recogniser for its block."""

import argparse

from . import detect
from .detect import run as run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    detect.add_arguments(parser, "lrfhss")
