# SPDX-License-Identifier: GPL-3.0-or-later
"""The public NGSO-GSO set (University of Luxembourg, FNR SmartSpace), from the user's folder."""

import math
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from agon_lab.network.config import PAPER
from agon_lab.orbit.split import PAPER_COUNTS
from agon_lab.paper.study import Snapshots
from agon_lab.training.examples import Examples

ROW_VALUES = 800
DOMAINS = ("Signal", "Spectrum")
_FILES = {"training": "TrainingData", "validation": "ValidationData", "test": "TestData"}
_FEWEST_OF_A_CLASS = 4
# One channel: a snapshot's magnitudes and then its spectrum, in 40 patches of 40 neighbours.
CONFIG = replace(PAPER, channels=1, columns=40, bins=40, patch_columns=1, patch_bins=40)


def _find(folder: Path, name: str) -> Path:
    """By name alone, since users mend the misspelt folder or unpack into a deeper one."""
    found = [
        path
        for depth in ("*", "*/*", "*/*/*")
        for path in sorted(folder.glob(depth))
        if path.name.lower() == name.lower()
    ]
    if not found:
        raise ValueError(f"{folder} holds no {name}")
    if len(found) > 1:
        raise ValueError(f"{folder} holds {name} twice: {found[0]} and {found[1]}")
    return found[0]


def _read_matrix(path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            content = loadmat(file)
    except NotImplementedError:
        raise ValueError(f"{path} is a version 7.3 MAT file; save it again with -v7") from None
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise ValueError(f"{path} cannot be read as a MAT file: {error}") from None
    matrices = [value for name, value in content.items() if not name.startswith("__")]
    if len(matrices) != 1:
        raise ValueError(f"{path} holds {len(matrices)} variables, and should hold one matrix")
    matrix = np.asarray(matrices[0])
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{path} does not hold a matrix of real numbers")
    if not np.isfinite(matrix).all():
        raise ValueError(f"{path} holds values that are NaN or infinite")
    return matrix


def _read_rows(path: Path) -> NDArray[np.float64]:
    matrix = _read_matrix(path)
    if ROW_VALUES not in matrix.shape:
        raise ValueError(f"{path} has rows of {matrix.shape[1]} values, not {ROW_VALUES}")
    return np.asarray(matrix if matrix.shape[1] == ROW_VALUES else matrix.T, float)


def _read_labels(path: Path, rows: int) -> NDArray[np.bool_]:
    matrix = _read_matrix(path)
    if sorted(matrix.shape) != [1, rows]:
        raise ValueError(f"{path} has the shape {matrix.shape}, and there are {rows} test rows")
    if not np.isin(matrix, (0, 1)).all():
        raise ValueError(f"{path} holds labels other than 0 and 1")
    return matrix.ravel().astype(bool)


@dataclass(frozen=True)
class PublicFiles:
    rows: dict[str, NDArray[np.float64]]  # by part: [n, domain, value]
    labels: NDArray[np.bool_]  # of the test rows

    @classmethod
    def read(cls, folder: Path) -> "PublicFiles":
        if not folder.is_dir():
            raise ValueError(f"{folder} is not a folder")
        rows = {}
        for part, name in _FILES.items():
            both = [_read_rows(_find(folder, f"{domain}_{name}.mat")) for domain in DOMAINS]
            if len(both[0]) != len(both[1]):
                raise ValueError(
                    f"Signal_{name} has {len(both[0])} rows, but Spectrum_{name} {len(both[1])}"
                )
            rows[part] = np.stack(both, axis=1)
        labels, others = (
            _read_labels(_find(folder, f"{domain}_TestLabels.mat"), len(rows["test"]))
            for domain in DOMAINS
        )
        if (labels != others).any():
            raise ValueError("Signal_TestLabels and Spectrum_TestLabels disagree")
        if np.bincount(labels, minlength=2).min() < _FEWEST_OF_A_CLASS:
            raise ValueError(f"the test rows need {_FEWEST_OF_A_CLASS} or more of each label")
        if not np.ptp(rows["training"], axis=(0, 2)).all():
            raise ValueError("the training rows are all one value")
        return cls(rows, labels)

    def checksum(self) -> int:
        checksum = 0
        for array in (*self.rows.values(), self.labels):
            checksum = zlib.crc32(array.tobytes(), checksum)
        return checksum


def split_test_rows(labels: NDArray[np.bool_], seed: int, scale: float) -> dict[str, NDArray[Any]]:
    """Only test rows have labels, so fine-tuning takes some of them, and the test the rest."""
    tuning, test = PAPER_COUNTS["fine_tuning"][0], PAPER_COUNTS["test"][0]
    fewest = np.bincount(labels).min()
    each = math.ceil(min(tuning * scale, fewest * tuning / (tuning + test)))
    order = np.random.default_rng(seed).permutation(len(labels))
    taken = np.concatenate([order[labels[order] == label][:each] for label in (False, True)])
    return {"fine_tuning": taken, "test": np.setdiff1d(order, taken)}


class PublicData:
    config = CONFIG

    def __init__(self, files: PublicFiles, seed: int, scale: float) -> None:
        training = files.rows["training"]
        mean, deviation = (f(training, axis=(0, 2), keepdims=True) for f in (np.mean, np.std))
        largest = np.finfo(np.float16).max

        def snapshots(rows: NDArray[np.float64], labels: NDArray[np.bool_]) -> Snapshots:
            values = ((rows - mean) / deviation).clip(-largest, largest)
            tokens = values.reshape(len(rows), CONFIG.patch_count, CONFIG.patch_size)
            return Snapshots(Examples.of_images(tokens, labels), np.mean(rows[:, 0] ** 2, axis=1))

        self._parts = {
            name: snapshots(files.rows["test"][rows], files.labels[rows])
            for name, rows in split_test_rows(files.labels, seed, scale).items()
        }
        for name in ("training", "validation"):
            rows = np.random.default_rng(seed).permutation(files.rows[name])
            rows = rows[: math.ceil(scale * len(rows))]
            self._parts[name] = snapshots(rows, np.zeros(len(rows), bool))

    def part(self, name: str) -> Snapshots:
        return self._parts[name]
