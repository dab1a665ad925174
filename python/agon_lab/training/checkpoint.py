# SPDX-License-Identifier: GPL-3.0-or-later
"""The saved state of a training run, from which it can resume."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.optim import Optimizer

from agon_lab.network.config import NetworkConfig
from agon_lab.training.examples import Examples
from agon_lab.training.export import load_tensors, save_tensors
from agon_lab.training.schedule import Schedule

_OPTIMISER = "optimiser."


class RunCheckpoint:
    """One safetensors file: a stage's weights, its optimiser's state and how far it has come.

    `stage` and `step` are those found on construction: both 0 if there was no file. `history`
    holds the validation losses at each save.
    """

    def __init__(
        self, folder: Path, settings: Mapping[str, Any], labels: Sequence[np.ndarray]
    ) -> None:
        """`settings` are dataclasses by name. With the examples' labels, they identify the run."""
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "checkpoint.safetensors"
        # Labels identify the examples: features may be regenerated with different rounding.
        self._run: dict[str, dict[str, Any]] = {
            **{name: asdict(each) for name, each in settings.items()},
            "examples": {
                "count": len(labels[0]),
                "label_checksum": zlib.crc32(b"".join(array.tobytes() for array in labels)),
            },
        }
        self.stage = self.step = 0
        self.history: list[dict[str, float]] = []
        self._tensors: dict[str, Tensor] = {}
        if self._path.exists():
            self._tensors, metadata = load_tensors(self._path)
            self._refuse_another_run(metadata)
            self.stage, self.step = metadata["stage"], metadata["step"]
            self.history = metadata.get("history", [])

    def _refuse_another_run(self, metadata: dict[str, Any]) -> None:
        # A setting that is newer than the file had its default then.
        defaults = asdict(NetworkConfig()) | asdict(Schedule())
        differences = [
            f"{section} {name} was {saved}, is now {value}"
            for section, settings in self._run.items()
            for name, value in settings.items()
            if (saved := metadata.get(section, {}).get(name, defaults.get(name))) != value
        ]
        if differences:
            raise ValueError(
                f"{self._path} belongs to another run ({'; '.join(differences)}): "
                "remove it, or use another checkpoint folder"
            )

    def restore(self, objective: nn.Module, optimiser: Optimizer) -> None:
        """Load what was found into the objective and the optimiser of stage `stage`."""
        weights = {}
        optimiser_state = optimiser.state_dict()
        for key, tensor in self._tensors.items():
            if key.startswith(_OPTIMISER):
                _, index, name = key.split(".")
                optimiser_state["state"].setdefault(int(index), {})[name] = tensor.clone()
            else:
                weights[key] = tensor
        objective.load_state_dict(weights)
        optimiser.load_state_dict(optimiser_state)

    def save(self, stage: int, step: int, objective: nn.Module, optimiser: Optimizer) -> None:
        tensors = objective.state_dict()
        for index, state in optimiser.state_dict()["state"].items():
            tensors.update({f"{_OPTIMISER}{index}.{name}": value for name, value in state.items()})
        reached = {"stage": stage, "step": step, "history": self.history}
        save_tensors(tensors, self._path, self._run | reached)


class Checkpoint(RunCheckpoint):
    """That of an Agon network."""

    def __init__(
        self, folder: Path, config: NetworkConfig, schedule: Schedule, examples: Examples
    ) -> None:
        labels = (examples.interfered, examples.kind, examples.modulation)
        super().__init__(folder, {"config": config, "schedule": schedule}, labels)
