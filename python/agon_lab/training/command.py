# SPDX-License-Identifier: GPL-3.0-or-later
"""The training command, shared by `agon train` and `python -m agon_lab`."""

import argparse
from dataclasses import replace
from pathlib import Path

from agon_lab.training.recipes import RECIPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--output",
        type=Path,
        default=Path("field.onnx"),
        metavar="FILE",
        help="the model to write; its weights go beside it (default: %(default)s)",
    )
    add(
        "--recipe",
        choices=RECIPES,
        default="quick",
        help="toy takes a minute, quick suits two cores, and full made the shipped model "
        "(default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N")
    add(
        "--inputs",
        choices=("both", "image", "statistics"),
        default="both",
        help="what the network may look at (default: %(default)s)",
    )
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


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    check_output(output, arguments.force)
    if arguments.seed < 0:
        raise ValueError("the seed must be 0 or more")
    from agon_lab.training.field import train_field

    output.parent.mkdir(parents=True, exist_ok=True)
    recipe = RECIPES[arguments.recipe]
    recipe = replace(recipe, schedule=replace(recipe.schedule, seed=arguments.seed))
    work_folder = arguments.work or output.with_suffix(".training")
    train_field(recipe, arguments.inputs, output, work_folder)
    print(f"Wrote {output}. {work_folder} is only needed to resume, and can be deleted.")
