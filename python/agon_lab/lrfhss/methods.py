# SPDX-License-Identifier: GPL-3.0-or-later
"""Training each method: ours, the paper's, and its baselines."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch

from agon_lab.evaluation.sensitivity import inr_for_nine_in_ten
from agon_lab.lrfhss.examples import Examples, Store, join
from agon_lab.lrfhss.fitting import Plan, batches, fit, half_precision, predict
from agon_lab.lrfhss.network.fusion import InstanceFusion
from agon_lab.lrfhss.network.ours import make_ours
from agon_lab.lrfhss.network.paper import BASELINES, Backbone, make_paper
from agon_lab.lrfhss.recipes import Recipe
from agon_lab.training.checkpoint import RunCheckpoint
from agon_lab.training.trainer import training_device

Trained = tuple[InstanceFusion, np.ndarray]  # with its thresholds

# The plain cross-entropy keeps probabilities meaningful, which events rely on.
OUR_PLAN = Plan(
    learning_rate=3e-3,
    weight_decay=0.05,
    probability_shift=0,
    negative_focus=0,
    anneals=True,
    clean_weight=3,
    instance_weight=0.05,
)
PAPER, WITHOUT_FREQUENCY = "the paper's method", "the same, without the frequency branch"
PAPER_METHODS = (PAPER, WITHOUT_FREQUENCY, *BASELINES)
SINGLES, COMPOUNDS = (0, 1), (2, 3)

_VALIDATION_SHARE = 0.07


def _seeded(make: Callable[[], InstanceFusion], seed: int) -> InstanceFusion:
    torch.manual_seed(seed)
    return make()


def train_ours(recipe: Recipe, store: Store, seed: int, uses_compounds: bool) -> Trained:
    """Without `uses_compounds`, no record with two interferers is ever simulated."""
    examples = store.sums("training", recipe.sums)
    if uses_compounds:
        examples = join(examples, store.varied("training", recipe.varied))
        validation = store.varied("validation", round(_VALIDATION_SHARE * recipe.varied))
    else:
        examples = join(examples, store.sums("training", recipe.sums, one_frame=True))
        validation = store.sums(
            "validation", round(_VALIDATION_SHARE * recipe.sums), one_frame=True
        )
    network = _seeded(make_ours, seed)
    plan = replace(OUR_PLAN, epochs=recipe.epochs, seed=seed)
    folder = store.folder / f"ours-{'all' if uses_compounds else 'singles'}-{seed}"
    checkpoint = RunCheckpoint(folder, {"plan": plan}, [examples["labels"]])
    thresholds = fit(network, examples, validation, plan, store.progress, checkpoint)
    # F1 would trade false alarms for interferers that are too weak to see.
    return network, np.maximum(thresholds, 0.5)


def weakest_inr_db(trained: Trained, singles: Examples) -> float | None:
    """The INR of the benchmark from which nine single interferers in ten are found."""
    network, thresholds = trained
    found = (predict(network, singles) > thresholds)[singles["labels"] > 0]
    inrs_db = singles["inr_db"]
    curve = {inr_db: found[inrs_db == inr_db].mean() for inr_db in np.unique(inrs_db).tolist()}
    return min(curve) if min(curve.values()) >= 0.9 else inr_for_nine_in_ten(curve)


class PaperExperiment:
    """The paper's two scenarios, for any of PAPER_METHODS."""

    def __init__(self, recipe: Recipe, store: Store, backbone_name: str) -> None:
        self._recipe, self._store, self._backbone_name = recipe, store, backbone_name
        self._patches: dict[tuple[str, int, int], np.ndarray] = {}

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(self._backbone_name)

    def examples(
        self, method: str, part: str, repeats: int, interferers: tuple[int, ...]
    ) -> Examples:
        sets = []
        for key in ((part, number, count) for number in range(repeats) for count in interferers):
            examples = self._store.split(part, [key[1]], [key[2]], paper=True)
            if method not in BASELINES:
                images = examples.pop("image")
                if key not in self._patches:
                    self._store.progress(f"the backbone reads {len(images)} {part} images")
                    self._patches[key] = self._encode(images)
                examples["patches"] = self._patches[key]
            sets.append(examples)
        return join(*sets)

    def train(self, method: str, seed: int) -> Iterator[Trained]:
        """On single interferers, and then fine-tuned from there with r = 1, 2 and 3."""
        recipe, progress = self._recipe, self._store.progress
        make = BASELINES.get(method) or partial(make_paper, self.backbone.width, method == PAPER)
        network = _seeded(make, seed)
        training = self.examples(method, "training", recipe.single_repeats, SINGLES)
        validation = self.examples(method, "validation", recipe.single_validation_repeats, SINGLES)
        plan = Plan(epochs=recipe.most_single_epochs, seed=seed)
        yield network, fit(network, training, validation, plan, progress)

        plan = Plan(
            recipe.few_shot_epochs, 1e-4, early_stop_epochs=recipe.few_shot_epochs, seed=seed
        )
        for shots in range(1, recipe.most_shots + 1):
            training = self.examples(method, "training", shots, SINGLES + COMPOUNDS)
            repeats = min(shots, recipe.most_few_shot_validation_repeats)
            validation = self.examples(method, "validation", repeats, SINGLES + COMPOUNDS)
            tuned = copy.deepcopy(network)
            yield tuned, fit(tuned, training, validation, plan, progress)

    @torch.no_grad()
    def _encode(self, images: np.ndarray) -> np.ndarray:
        backbone = self.backbone.to(training_device())
        parts = batches({"image": images}, np.arange(len(images)), 4)
        with half_precision():
            patches = [backbone(part["image"]).half().cpu().numpy() for part in parts]
        return np.concatenate(patches)
