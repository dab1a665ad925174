# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a benchmark's experiments into one results page."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path


def add_output_argument(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(default),
        metavar="FOLDER",
        help="for results.md and its plots (default: %(default)s)",
    )


def write_results(
    folder: Path, title: str, preface: str, experiments: Mapping[str, Callable[[], list[str]]]
) -> None:
    """Each experiment, by its heading, gives paragraphs. The page is saved after each."""
    results, heading = folder / "results.md", f"# {title}\n"
    if results.exists() and not results.read_text(errors="replace").startswith(heading):
        raise ValueError(f"{results} was not written by this command; choose another --output")
    folder.mkdir(parents=True, exist_ok=True)
    parts = [heading, f"{preface}\n"]
    for name, measure in experiments.items():
        print(f"measuring: {name}", file=sys.stderr, flush=True)
        parts += [f"## {name}\n", *measure()]
        results.write_text("\n".join(parts))
    print("\n".join(parts))
    print(f"Results and plots are in {folder}.", file=sys.stderr)
