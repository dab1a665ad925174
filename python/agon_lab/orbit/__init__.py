# SPDX-License-Identifier: GPL-3.0-or-later
"""The Agon paper's data set: satellites over a station, their link budgets and their signals.

steps = simulate_steps(load_scenario("ngso-ngso", band="Ka"), catalogues=[folder_or_file])
test = split_steps(steps, seed=0)["test"]
iq, modulation = draw_snapshots(steps, test.step[0], test.seed[0], snapshots=64)
"""

from .budget import simulate_steps
from .scenario import Scenario, load_scenario
from .signals import draw_snapshots
from .split import Part, split_steps
from .steps import Steps

__all__ = [
    "Part",
    "Scenario",
    "Steps",
    "draw_snapshots",
    "load_scenario",
    "simulate_steps",
    "split_steps",
]
