# SPDX-License-Identifier: GPL-3.0-or-later
"""The experiments' pictures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agon_lab.evaluation.capture import roc_curve
from agon_lab.evaluation.plots import DPI, draw_confusion
from agon_lab.paper.study import AGON, Outcome
from agon_lab.simulation.waveforms import MODULATIONS


def plot_curves(
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]], x: str, y: str, path: Path
) -> None:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.plot(*points, label=name.replace("`", ""))
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    figure.savefig(path, dpi=DPI)


def plot_rocs(outcomes: Mapping[str, Outcome], path: Path) -> None:
    curves = {
        name: tuple(roc_curve(each["score"], each["label"]).T[1:])
        for name, each in outcomes.items()
    }
    plot_curves(curves, "false alarm rate", "share detected", path)


def plot_modulations(outcomes: Mapping[str, Sequence[Outcome]], path: Path) -> None:
    figure = Figure((6 * len(outcomes), 4.6), layout="constrained")
    names = (*MODULATIONS, None)  # NO_LABEL picks the last
    for axes, (method, seeds) in zip(
        figure.subplots(1, len(outcomes)), outcomes.items(), strict=True
    ):
        pairs = (
            (MODULATIONS[true], names[said])
            for each in seeds
            for true, said in zip(each["modulation"], each["named"], strict=True)
        )
        draw_confusion(axes, pairs, MODULATIONS, "no lock", method.replace("`", ""))
    figure.savefig(path, dpi=DPI)


def plot_reconstructions(outcomes: Mapping[str, Outcome], path: Path) -> None:
    """Each as an image, and all along the middle column."""
    image = next(iter(outcomes.values()))["image"]
    images = {"input": image} | {name: each["rebuilt"] for name, each in outcomes.items()}
    figure = Figure((3.6 * (len(images) + 1), 3.4), layout="constrained")
    *panels, cut = figure.subplots(1, len(images) + 1)
    low, high = np.quantile(image, [0.01, 0.99])
    for axes, (name, values) in zip(panels, images.items(), strict=True):
        axes.imshow(values, vmin=low, vmax=high, origin="lower")
        axes.set(title=name, xlabel="bin", ylabel="column")
        cut.plot(values[len(values) // 2], label=name, linewidth=1)
    cut.set(title="the middle column", xlabel="bin")
    cut.legend(fontsize=8)
    figure.savefig(path, dpi=DPI)


def losses_by_epoch(outcomes: Mapping[str, Outcome]) -> dict[str, list[float]]:
    """The validation loss of each way of rebuilding the image."""
    histories = {name: json.loads(str(each["history"])) for name, each in outcomes.items()}
    agon = histories.pop(AGON)
    return {
        "Agon, pre-training": [epoch["total"] for epoch in agon if "detection" not in epoch],
        "Agon, fine-tuning": [epoch["reconstruction"] for epoch in agon if "detection" in epoch],
    } | {name: [epoch["total"] for epoch in history] for name, history in histories.items()}


def plot_convergence(losses: Mapping[str, Sequence[float]], path: Path) -> None:
    figure = Figure((2.4 * len(losses), 2.8), layout="constrained")
    for axes, (name, values) in zip(figure.subplots(1, len(losses)), losses.items(), strict=True):
        axes.plot(range(1, len(values) + 1), values, ".-")
        axes.set(title=name, xlabel="epoch")
        axes.locator_params("x", integer=True)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(alpha=0.3)
    figure.supylabel("validation loss")
    figure.savefig(path, dpi=DPI)
