# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon evaluate`: measure a model on the carrier benchmark."""

import argparse
from pathlib import Path

from .. import options
from .results import add_output_argument, write_results

EXPERIMENTS = {
    "sensitivity": "Sensitivity of one snapshot",
    "description": "What it says of what it finds",
    "integration": "Integration down to the ITU limit",
    "nuisances": "Nuisances",
    "clean": "Long clean runs",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_argument(parser, "evaluation")
    add = parser.add_argument
    add("--model", default="field", metavar="NAME_OR_FILE", help="(default: %(default)s)")
    add(
        "--compare",
        nargs="+",
        default=[],
        metavar="NAME_OR_FILE",
        help="more models, for the sensitivity table",
    )
    add(
        "--only",
        nargs="+",
        choices=EXPERIMENTS,
        default=list(EXPERIMENTS),
        help="the experiments to run (default: all)",
    )
    add(
        "--links",
        type=int,
        default=12,
        metavar="N",
        help="random links for each experiment (default: %(default)s)",
    )
    add(
        "--clean-snapshots",
        type=options.sample_count,
        default=20000,
        metavar="N",
        help="length of the clean runs, in all (default: %(default)s)",
    )
    add("--seed", type=int, default=1, metavar="N", help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.links < 1 or arguments.clean_snapshots < 1 or arguments.seed < 0:
        raise ValueError("--links and --clean-snapshots must be 1 or more, and --seed 0 or more")
    from gnuradio import agon

    from agon_dsp import _native
    from agon_lab.evaluation.report import Evaluation

    models = {
        Path(name).stem: agon.model_path(name) for name in (arguments.model, *arguments.compare)
    }
    if len(models) <= len(arguments.compare):
        raise ValueError("the models' files must have different names")
    for path in models.values():
        _native.Monitor(1, path, threads=0)  # refuses a wrong file before any long work
    evaluation = Evaluation(
        models, arguments.seed, arguments.links, arguments.clean_snapshots, arguments.output
    )
    write_results(
        arguments.output,
        "Results on the carrier benchmark",
        f"Model `{next(iter(models))}`, seed {arguments.seed}, {arguments.links} links. "
        "Rates have 95% intervals.",
        {EXPERIMENTS[name]: getattr(evaluation, name) for name in arguments.only},
    )
