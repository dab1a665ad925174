# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's figure 10: visible links and the EPFD over time."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .steps import Steps


def plot_visible_links(steps: Steps, path: Path) -> None:
    label = f"interferers above {steps.scenario.min_elevation_deg:g}°"
    figure, _ = _over_time(steps, steps.visible_links, label)
    figure.savefig(path)


def plot_epfd(steps: Steps, path: Path) -> None:
    scenario = steps.scenario
    label = f"EPFD, dB(W/m²) in {scenario.reference_bandwidth_khz:g} kHz"
    figure, axes = _over_time(steps, np.where(steps.visible_links, steps.epfd_db, np.nan), label)
    share = steps.label[steps.served].mean()
    axes.axhline(scenario.epfd_limit_db, color="tab:red", label=f"limit, exceeded {share:.1%}")
    figure.legend(loc="outside upper right")
    figure.savefig(path)


def _over_time(steps: Steps, values: ArrayLike, label: str) -> tuple[Figure, Axes]:
    figure = Figure((10, 3.5), dpi=90, layout="constrained")
    axes = figure.subplots()
    axes.plot(steps.time_s / 3600, values, linewidth=0.4)
    axes.set(xlabel=f"hours from {steps.scenario.start:%Y-%m-%d %H:%M} UTC", ylabel=label)
    axes.margins(x=0)
    axes.grid(alpha=0.3)
    return figure, axes
