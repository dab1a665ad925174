# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon detect --residual`: what cancelling leaves of each carrier, as SigMF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agon_dsp import _native
from agon_dsp.recordings import Recording, write_sigmf
from agon_dsp.recordings.runs import unbroken_runs
from agon_dsp.recordings.sigmf_metadata import DATA_SUFFIX, META_SUFFIX
from agon_dsp.recordings.sigmf_paths import with_sigmf_suffix

from .detect_report import Record

SAMPLES_PER_SYMBOL = 2.5
_CHUNK_SAMPLES = 1 << 20


def check_writable(path: Path, recording: Recording) -> None:
    """Refuses, before the long work, what would fail after it."""
    if len({(each.center_hz, each.sample_rate_hz) for each in recording.segments}) > 1:
        raise ValueError("--residual needs one tuning; choose a stretch with --start and --count")
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise ValueError(f"{path}: --residual needs a new name in a folder that exists")
    for suffix in (META_SUFFIX, DATA_SUFFIX):
        if (taken := with_sigmf_suffix(path, suffix)).exists():
            raise ValueError(f"{taken} exists; give --residual another name")


def snapshots_of(recording: Recording, carrier: Record, snapshot_symbols: int) -> Iterator[Any]:
    """The canceller's snapshots, with their samples. ``carrier`` has a summary's fields."""
    canceller = _native.Canceller(
        recording.sample_rate_hz,
        snapshot_symbols=snapshot_symbols,
        offset_hz=carrier["center_hz"] - (recording.center_hz or 0),
        symbol_rate_hz=carrier["symbol_rate"],
        keep_samples=True,
    )
    for run in unbroken_runs(recording):
        for position in run[::_CHUNK_SAMPLES]:
            samples = recording.read(position, min(_CHUNK_SAMPLES, run.stop - position))
            yield from canceller.feed(samples, last=position + len(samples) == run.stop)


def write_all(
    path: Path, recording: Recording, summary: Record, snapshot_symbols: int
) -> list[str]:
    """One recording for each carrier that locked. Returns what to tell the user."""
    lines: list[str] = []
    for carrier in (each for each in summary["carriers"] if each["modulation"]):
        own = with_sigmf_suffix(path, META_SUFFIX)
        if lines:
            own = own.with_stem(f"{own.stem}-carrier{carrier['carrier']}")
        written = _write(own, recording, carrier, snapshot_symbols)
        lines.append(f"The residual of carrier {carrier['carrier']} is in {written}.")
    return lines or ["No residual was written: no carrier was cancelled."]


def _write(path: Path, recording: Recording, carrier: Record, snapshot_symbols: int) -> Path:
    rate_hz = SAMPLES_PER_SYMBOL * carrier["symbol_rate"]
    blanks: list[Record] = []

    def chunks() -> Iterator[np.ndarray]:
        written, was_locked = 0, True
        for snapshot in snapshots_of(recording, carrier, snapshot_symbols):
            if snapshot.locked:
                samples = snapshot.residual
            else:  # zeros, which keep the time
                end = round((snapshot.start + snapshot.count) * rate_hz / recording.sample_rate_hz)
                samples = np.zeros(max(end - written, 0), np.complex64)
                if was_locked:
                    blanks.append({"core:sample_start": written, "core:label": "not cancelled"})
                count = written + len(samples) - blanks[-1]["core:sample_start"]
                blanks[-1]["core:sample_count"] = count
            written, was_locked = written + len(samples), snapshot.locked
            yield samples

    return write_sigmf(
        path,
        chunks(),
        rate_hz,
        None if recording.center_hz is None else carrier["center_hz"],
        f"Residual of carrier {carrier['carrier']}, at {carrier['center_hz']:.0f} Hz, "
        f"in {recording.path.name} from sample {recording.start}",
        blanks,
    )
