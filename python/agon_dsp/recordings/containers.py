# SPDX-License-Identifier: GPL-3.0-or-later
"""Tell what kind of file a path names, and hand it to the right reader."""

from pathlib import Path

from .dataset import Dataset
from .errors import RecordingError
from .raw_reader import read_raw
from .sample_format import SampleFormat
from .sigmf_metadata import ARCHIVE_SUFFIX, DATA_SUFFIX, META_SUFFIX
from .sigmf_paths import find_sidecar, with_sigmf_suffix
from .sigmf_reader import read_sigmf_archive, read_sigmf_pair
from .wav_reader import read_wav

_HEAD_BYTES = 16384
_WAV_SIGNATURES = (b"RIFF", b"RIFX", b"RF64")
_COMPRESSED = "compressed files are not supported; unpack it first"
_REFUSALS_BY_SIGNATURE = {
    (b"TDSm", b"TDSh"): "NI TDMS files are not supported",
    (b"\x1f\x8b\x08", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): _COMPRESSED,
    (b"fLaC", b"OggS"): "compressed audio is not supported; convert it to WAV",
    (b"\x93NUMPY", b"\x89HDF", b"MATLAB "): "array files are not supported; save raw IQ or SigMF",
    (b"\x89PNG", b"%PDF", b"\x7fELF"): "this is not an IQ recording",
}


def read_dataset(path: Path, sample_format: SampleFormat | None) -> Dataset:
    if not path.is_file():
        path = _file_with_stem(path)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise RecordingError("the file is empty")

    suffix = path.suffix.lower()
    if suffix == META_SUFFIX:
        return read_sigmf_pair(path, sample_format)
    if suffix == DATA_SUFFIX:
        meta_path = with_sigmf_suffix(path, META_SUFFIX)
        if meta_path.exists():
            return read_sigmf_pair(meta_path, sample_format)
        if sample_format is None:
            raise RecordingError(f"{meta_path.name} is missing; restore it, or give --format")
    _refuse_unsupported(path, head, sample_format)
    if suffix == ARCHIVE_SUFFIX:
        return read_sigmf_archive(path, sample_format)
    if head.startswith(_WAV_SIGNATURES) or (suffix == ".wav" and sample_format is None):
        return read_wav(path, sample_format)
    if sidecar := find_sidecar(path):
        return read_sigmf_pair(sidecar, sample_format)
    return read_raw(path, head, sample_format)


def _file_with_stem(path: Path) -> Path:
    if path.name:
        for candidate in (with_sigmf_suffix(path, META_SUFFIX), Path(f"{path}{ARCHIVE_SUFFIX}")):
            if candidate.is_file():
                return candidate
    if path.is_dir():
        raise RecordingError("this is a folder; name a recording in it")
    if path.exists():
        raise RecordingError("this is a pipe or a device; save the samples to a file first")
    raise RecordingError("no such file")


def _refuse_unsupported(path: Path, head: bytes, sample_format: SampleFormat | None) -> None:
    for signatures, refusal in _REFUSALS_BY_SIGNATURE.items():
        if head.startswith(signatures):
            raise RecordingError(refusal)
    # A File Meta header is a serialised dictionary; each key follows its type and its length.
    if b"\x02\x00\x07rx_rate" in head[:256]:
        raise RecordingError("GNU Radio File Meta files are not supported")
    if sample_format is None and Path(f"{path}.hdr").exists():
        raise RecordingError(
            "GNU Radio File Meta headers are not supported; "
            "give --format and --rate to read the samples without theirs"
        )
