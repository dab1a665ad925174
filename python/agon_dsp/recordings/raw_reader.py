# SPDX-License-Identifier: GPL-3.0-or-later
"""Headerless IQ files."""

from pathlib import Path

import numpy as np

from .dataset import Dataset
from .errors import RecordingError
from .file_names import facts_from_name
from .sample_format import CF32, SampleFormat

_EXTENSIONS = {
    "cf32": (".cf32", ".fc32", ".32fc", ".cfile", ".complex", ".f32"),
    "cf64": (".cf64", ".fc64"),
    "ci16": (".ci16", ".cs16", ".sc16", ".16sc", ".c16", ".s16"),
    "ci8": (".ci8", ".cs8", ".sc8", ".s8"),
    "cu8": (".cu8", ".u8"),
}
RAW_SUFFIXES = [suffix for suffixes in _EXTENSIONS.values() for suffix in suffixes]
_TEXT_BYTES = bytes(range(0x20, 0x7F)) + b"\t\r\n"


def read_raw(path: Path, head: bytes, sample_format: SampleFormat | None) -> Dataset:
    """Describe a raw file, given its first bytes."""
    # A steady 8-bit level can be printable too, but it has few distinct values.
    if not head.translate(None, _TEXT_BYTES) and len(set(head)) > 4:
        raise RecordingError("this is text, not IQ samples")
    name = facts_from_name(path)
    sample_format = sample_format or _format_from_name(path, name.program)
    if sample_format == CF32 and not _could_be_floats(head):
        raise RecordingError("the contents are not cf32 samples; give the right --format")
    return Dataset(
        container="raw",
        path=path,
        sample_format=sample_format,
        channel_count=1,
        sample_rate_hz=name.sample_rate_hz,
        captures=(name.capture,),
        end_byte=path.stat().st_size,
    )


def _format_from_name(path: Path, program: str | None) -> SampleFormat:
    for format_name, extensions in _EXTENSIONS.items():
        if path.suffix.lower() in extensions:
            return SampleFormat.parse(format_name)
    if program == "gqrx":
        return CF32
    raise RecordingError(
        "the name does not say how samples are stored; give --format (cf32, ci16, ci8, cu8, ...)"
    )


def _could_be_floats(head: bytes) -> bool:
    """Integers or random bytes taken for floats have absurd exponents 40% of the time or more.

    NaN and infinity do not count against a file: real recordings can hold them.
    """
    with np.errstate(invalid="ignore"):
        sizes = np.abs(np.frombuffer(head, "<f4", len(head) // 4))
        absurd = np.isfinite(sizes) & (sizes > 0) & ((sizes < 1e-30) | (sizes > 1e15))
    return 4 * np.count_nonzero(absurd) <= len(sizes)
