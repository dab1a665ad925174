# SPDX-License-Identifier: GPL-3.0-or-later
"""How much to simulate and train. Needs no torch, so that --help is quick."""

from dataclasses import dataclass

DEFAULT_BACKBONE = "facebook/dinov2-small"


@dataclass(frozen=True)
class Recipe:
    """Repeats are records for each label vector and INR."""

    sums: int  # for ours: IQ sums of single-interferer records
    varied: int  # for ours, where compound labels are allowed
    epochs: int  # for ours
    single_repeats: int  # from here on, for the paper's method and its baselines
    single_validation_repeats: int
    most_single_epochs: int = 100
    most_shots: int = 3
    few_shot_epochs: int = 10
    most_few_shot_validation_repeats: int = 3
    test_repeats: int = 20
    seeds: int = 5


RECIPES = {
    "toy": Recipe(48, 48, 1, 1, 1, 1, most_shots=0, test_repeats=1, seeds=1),
    "quick": Recipe(1440, 5760, 8, 4, 2, most_shots=1, test_repeats=1, seeds=1),
    # It made the shipped model and the published tables.
    "full": Recipe(
        7200, 26400, 10, 16, 4, most_few_shot_validation_repeats=1, test_repeats=2, seeds=1
    ),
    "large": Recipe(96000, 336000, 12, 80, 20),  # with the paper's test split and five seeds
}
