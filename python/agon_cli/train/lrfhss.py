# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon train --network lrfhss`: train an LR-FHSS recogniser on simulated uplinks."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from agon_lab.lrfhss.recipes import DEFAULT_BACKBONE, RECIPES
from agon_lab.training.command import add_common_arguments, training_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, "lrfhss", RECIPES)
    add_backbone_argument(parser)
    add = parser.add_argument
    add(
        "--method",
        choices=("ours", "singles", "paper"),
        default="ours",
        help="ours made the shipped model; singles is the same with no compound-labelled record; "
        "paper is the paper's method (default: %(default)s)",
    )
    add(
        "--shots",
        type=int,
        choices=range(4),
        default=0,
        help="for the paper's method: r, the compound records of each kind to fine-tune on",
    )


def add_backbone_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backbone",
        default=DEFAULT_BACKBONE,
        metavar="NAME_OR_FOLDER",
        help="for the paper's method: a DINOv2 or DINOv3 ViT (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.shots and arguments.method != "paper":
        raise ValueError("--shots is for --method paper")
    with training_run(arguments) as work_folder:
        _train(arguments, work_folder)


def _train(arguments: argparse.Namespace, work_folder: Path) -> None:
    from agon_lab.lrfhss.examples import Store
    from agon_lab.lrfhss.methods import PAPER, PaperExperiment, train_ours, weakest_inr_db
    from agon_lab.lrfhss.model_files import save_model
    from agon_lab.training.trainer import print_to_stderr

    recipe, backbone = replace(RECIPES[arguments.recipe], most_shots=arguments.shots), None
    output, seed = arguments.output, arguments.seed
    store = Store(work_folder, seed, print_to_stderr)
    made_by = {"method": arguments.method, "seed": seed, **asdict(recipe)}
    repeats = recipe.single_validation_repeats
    if arguments.method == "paper":
        experiment = PaperExperiment(recipe, store, arguments.backbone)
        backbone, made_by["backbone"] = experiment.backbone, Path(arguments.backbone).name
        *_, trained = experiment.train(PAPER, seed)
        singles = experiment.examples(PAPER, "validation", repeats, (1,))
    else:
        trained = train_ours(recipe, store, seed, uses_compounds=arguments.method == "ours")
        singles = store.split("validation", range(repeats), [1], paper=False)
    save_model(*trained, output, made_by, backbone, weakest_inr_db(trained, singles))
