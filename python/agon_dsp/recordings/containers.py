# SPDX-License-Identifier: GPL-3.0-or-later
"""Tell what kind of file a path names, and hand it to the right reader."""

from pathlib import Path

from .dataset import Dataset
from .errors import RecordingError
from .file_meta_reader import HEADER_SUFFIX, detached_header_of, is_file_meta_header, read_file_meta
from .raw_reader import read_raw
from .sample_format import SampleFormat
from .sigmf_metadata import ARCHIVE_SUFFIX, DATA_SUFFIX, META_SUFFIX, load_document_at
from .sigmf_paths import annotated_source, find_sidecar, with_sigmf_suffix
from .sigmf_reader import read_sigmf_archive, read_sigmf_pair
from .wav_reader import read_wav

_HEAD_BYTES = 16384
_WAV_SIGNATURES = (b"RIFF", b"RIFX", b"RF64")
_COMPRESSED = "compressed files are not supported; unpack it first"
_REFUSALS_BY_SIGNATURE = {
    (b"TDSh",): "this is the index of a TDMS file; name the .tdms file",
    (b"\x1f\x8b\x08", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): _COMPRESSED,
    (b"fLaC", b"OggS"): "compressed audio is not supported; convert it to WAV",
    (b"\x93NUMPY", b"\x89HDF", b"MATLAB "): "array files are not supported; save raw IQ or SigMF",
    (b"\x89PNG", b"%PDF", b"\x7fELF"): "this is not an IQ recording",
}


def read_dataset(
    path: Path, sample_format: SampleFormat | None, channel: int | str | None
) -> Dataset:
    if not path.is_file():
        path = _file_with_stem(path)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise RecordingError("the file is empty")

    suffix = path.suffix.lower()
    if suffix == META_SUFFIX:
        document = load_document_at(path)
        if (source := annotated_source(path, document)) and source.is_file():
            return read_dataset(source, sample_format, channel)
        return read_sigmf_pair(path, document, sample_format)
    if suffix == DATA_SUFFIX:
        meta_path = with_sigmf_suffix(path, META_SUFFIX)
        if meta_path.exists():
            return read_sigmf_pair(meta_path, load_document_at(meta_path), sample_format)
        if sample_format is None:
            raise RecordingError(f"{meta_path.name} is missing; restore it, or give --format")
    _refuse_unsupported(head)
    if head.startswith(b"TDSm"):
        from .tdms_reader import read_tdms  # npTDMS takes a tenth of a second to import

        return read_tdms(path, sample_format, channel)
    if suffix == ".tdms" and sample_format is None:
        raise RecordingError("not a readable TDMS file: it does not begin with TDSm")
    if is_file_meta_header(head):
        is_detached = suffix == HEADER_SUFFIX
        return read_file_meta(path.with_suffix("") if is_detached else path, path, sample_format)
    if header_path := detached_header_of(path):
        return read_file_meta(path, header_path, sample_format)
    if suffix == ARCHIVE_SUFFIX:
        return read_sigmf_archive(path, sample_format)
    if head.startswith(_WAV_SIGNATURES) or (suffix == ".wav" and sample_format is None):
        return read_wav(path, sample_format)
    if sidecar := find_sidecar(path):
        return read_sigmf_pair(sidecar, load_document_at(sidecar), sample_format)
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


def _refuse_unsupported(head: bytes) -> None:
    for signatures, refusal in _REFUSALS_BY_SIGNATURE.items():
        if head.startswith(signatures):
            raise RecordingError(refusal)
