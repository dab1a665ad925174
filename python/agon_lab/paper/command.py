# SPDX-License-Identifier: GPL-3.0-or-later
"""Training the `paper` model, shared by `agon train` and `python -m agon_lab`."""

import argparse
from pathlib import Path

from agon_lab.paper.model_recipes import MODEL_RECIPES, ModelRecipe
from agon_lab.training.command import add_common_arguments, run_training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, "paper", MODEL_RECIPES)


def run(arguments: argparse.Namespace) -> None:
    def train(recipe: ModelRecipe, output: Path, work_folder: Path) -> None:
        from agon_lab.paper.model import train_paper

        train_paper(recipe, output, work_folder)

    run_training(arguments, MODEL_RECIPES, train)
