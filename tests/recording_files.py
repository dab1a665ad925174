# SPDX-License-Identifier: GPL-3.0-or-later
"""Small recordings, written without the code under test."""

import json

import numpy as np

# Whole multiples of 1/128, which every sample format holds exactly.
LEVELS = np.random.default_rng(1).integers(-128, 128, (1000, 2))
SAMPLES = ((LEVELS[:, 0] + 1j * LEVELS[:, 1]) / 128).astype(np.complex64)


def encoded(levels, datatype):
    """The bytes of `levels` / 128 in a SigMF datatype."""
    component, _, order = datatype[1:].partition("_")
    kind, bits = component[0], int(component[1:])
    shift = bits - 8
    numbers = {"f": levels / 128, "i": levels << shift, "u": (levels + 128) << shift}[kind]
    return numbers.astype(f"{'>' if order == 'be' else '<'}{kind}{bits // 8}").tobytes()


def core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def sigmf_pair(folder, captures=None, data=None, annotations=(), **header):
    """Write pass.sigmf-meta and its data; by default SAMPLES at 1 kS/s."""
    header = {"datatype": "cf32_le", "sample_rate": 1000, "version": "1.2.0"} | header
    document = {
        "global": core(**{key: value for key, value in header.items() if value is not None}),
        "captures": [core(sample_start=0)] if captures is None else captures,
        "annotations": list(annotations),
    }
    data_path = folder / header.get("dataset", "pass.sigmf-data")
    data_path.write_bytes(SAMPLES.tobytes() if data is None else data)
    meta_path = folder / "pass.sigmf-meta"
    meta_path.write_text(json.dumps(document))
    return meta_path


def raw_file(folder, name="pass.cf32", datatype="cf32_le"):
    path = folder / name
    path.write_bytes(encoded(LEVELS, datatype))
    return path
