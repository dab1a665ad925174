# SPDX-License-Identifier: GPL-3.0-or-later
"""The training commands, shared by `agon train` and `python -m agon_lab`."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from agon_lab.training.recipes import RECIPES, Recipe


def add_common_arguments(
    parser: argparse.ArgumentParser, network: str, recipes: Mapping[str, Any]
) -> None:
    add = parser.add_argument
    add(
        "--output",
        type=Path,
        default=Path(f"{network}.onnx"),
        metavar="FILE",
        help="the model to write; its weights go beside it (default: %(default)s)",
    )
    add(
        "--recipe",
        choices=recipes,
        default="quick",
        help="toy takes a minute, quick suits two cores, and full made the shipped model "
        "(default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N")
    add(
        "--work",
        type=Path,
        metavar="FOLDER",
        help="for examples and checkpoints; run again to resume (default: beside the model)",
    )
    add("--force", action="store_true", help="replace an existing model")


def check_output(output: Path, force: bool) -> None:
    if output.suffix != ".onnx":
        raise ValueError(f"the model's name must end in .onnx, and {output} does not")
    for path in (output, output.with_suffix(".safetensors")):
        if path.exists() and not force:
            raise ValueError(f"{path} exists; choose another --output, or replace it with --force")


@contextmanager
def training_run(arguments: argparse.Namespace) -> Iterator[Path]:
    """Checks the common arguments, gives the work folder, and says what was written."""
    output = arguments.output
    check_output(output, arguments.force)
    if arguments.seed < 0:
        raise ValueError("the seed must be 0 or more")
    output.parent.mkdir(parents=True, exist_ok=True)
    work_folder = arguments.work or output.with_suffix(".training")
    yield work_folder
    print(f"Wrote {output}. {work_folder} is only needed to resume, and can be deleted.")


def run_training(
    arguments: argparse.Namespace,
    recipes: Mapping[str, Any],
    train: Callable[[Any, Path, Path], None],
) -> None:
    """`train` takes the seeded recipe, the model's path and the work folder."""
    with training_run(arguments) as work_folder:
        recipe = recipes[arguments.recipe]
        recipe = replace(recipe, schedule=replace(recipe.schedule, seed=arguments.seed))
        train(recipe, arguments.output, work_folder)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, "field", RECIPES)
    parser.add_argument(
        "--inputs",
        choices=("both", "image", "statistics"),
        default="both",
        help="what the network may look at (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    def train(recipe: Recipe, output: Path, work_folder: Path) -> None:
        from agon_lab.training.field import train_field

        train_field(recipe, arguments.inputs, output, work_folder)

    run_training(arguments, RECIPES, train)
