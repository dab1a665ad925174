# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the experiments, and writes each as a section of Markdown with its plots."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agon_lab.evaluation import description, integration, plots, quiet, sensitivity, tables
from agon_lab.evaluation.sensitivity import Sensitivity


@dataclass(frozen=True)
class Evaluation:
    models: Mapping[str, str]  # paths by name; all but the first join only in `sensitivity`
    seed: int
    links: int
    clean_snapshots: int
    folder: Path

    @property
    def _setup(self) -> tuple[int, int, str]:
        return self.seed, self.links, next(iter(self.models.values()))

    def sensitivity(self) -> Iterator[str]:
        main = dict([next(iter(self.models.items()))])
        results = {
            has_profile: sensitivity.measure_sensitivity(
                self.seed, self.links, has_profile, self.models if has_profile else main
            )
            for has_profile in (True, False)
        }
        plots.plot_detection(results, self.folder / "detection.png")
        plots.plot_roc(results[True], self.folder / "roc.png")
        yield "### With a profile\n\n" + tables.sensitivity_table(results[True], True)
        yield "### Without a profile, C/N up to 22 dB\n\n" + tables.sensitivity_table(
            results[False], False
        )
        yield "![Detection against INR](detection.png)\n\n![ROC](roc.png)\n"
        yield "### Calibration of `probability`\n\n" + tables.reliability_table(
            *self._balanced(results[True])
        )

    def _balanced(self, result: Sensitivity) -> tuple[np.ndarray, np.ndarray]:
        """As many clean snapshots as interfered ones, those being 4 dB under the target or more."""
        targets = sensitivity.TARGETS_DB[True]
        clean = np.flatnonzero(result.rows(sensitivity.CLEAN))
        interfered = np.flatnonzero(
            [name in targets and inr_db >= targets[name] - 4 for name, inr_db in result.cases]
        )
        count = min(len(clean), len(interfered))
        rng = np.random.default_rng(self.seed)
        rows = np.concatenate(
            [rng.choice(each, count, replace=False) for each in (clean, interfered)]
        )
        return next(iter(result.probability.values()))[rows], np.arange(2 * count) >= count

    def description(self) -> Iterator[str]:
        bursts, snapshots = (
            description.measure_descriptions(*self._setup),
            description.measure_naming(*self._setup),
        )
        plots.plot_confusion(bursts, snapshots, self.folder / "confusion.png")
        yield "### Events\n\n" + tables.description_table(bursts)
        yield "### The carrier\n\n" + tables.naming_table(snapshots)
        yield "![Confusion matrices](confusion.png)\n"

    def integration(self) -> Iterator[str]:
        yield tables.integration_table(
            integration.measure_integration(self.seed, max(self.links // 2, 1), self._setup[2])
        )

    def nuisances(self) -> Iterator[str]:
        yield tables.nuisance_table(quiet.measure_nuisances(*self._setup))

    def clean(self) -> Iterator[str]:
        yield tables.clean_run_table(quiet.measure_clean_runs(*self._setup, self.clean_snapshots))
