# SPDX-License-Identifier: GPL-3.0-or-later
"""`python -m agon_lab`: `agon train`, for a host without GNU Radio."""

import argparse

from agon_lab.training import command

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m agon_lab", description="Train the field model.")
    command.add_arguments(parser)
    try:
        command.run(parser.parse_args())
    except (ValueError, OSError) as error:
        parser.exit(1, f"error: {error}\n")
