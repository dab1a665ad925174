# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV and RF64 files. libsndfile parses the header; the samples take the common read path."""

import os
import re
import struct
from dataclasses import replace
from pathlib import Path

from .dataset import Dataset
from .errors import RecordingError
from .file_names import facts_from_name
from .sample_format import SampleFormat

_NUMBERS_BY_SUBTYPE = {
    "PCM_U8": ("u", 8),
    "PCM_16": ("i", 16),
    "PCM_24": ("i", 24),
    "PCM_32": ("i", 32),
    "FLOAT": ("f", 32),
    "DOUBLE": ("f", 64),
}


def read_wav(path: Path, sample_format: SampleFormat | None) -> Dataset:
    """Describe a WAV file. Channels pair up as I and Q; an odd number of them are real."""
    import soundfile

    with path.open("rb", buffering=0) as file:
        try:
            # A duplicate descriptor shares our position, which shows where the first frame lies.
            with soundfile.SoundFile(os.dup(file.fileno())) as wav:
                wav.seek(0)
                first_byte = file.tell()
        except soundfile.LibsndfileError as error:
            raise RecordingError(f"not a readable WAV file: {error.error_string}") from error
    if wav.subtype not in _NUMBERS_BY_SUBTYPE:
        raise RecordingError(f"compressed audio ({wav.subtype}) is not IQ; record PCM or float")

    name = facts_from_name(path)
    number_kind, bits = _NUMBERS_BY_SUBTYPE[wav.subtype]
    stored = SampleFormat(wav.channels % 2 == 0, number_kind, bits, wav.endian == "BIG")
    if name.is_audio and stored.is_complex and sample_format is None:
        raise RecordingError(
            "the name marks this as stereo audio from SDR++, not IQ; "
            f"if it is IQ, give --format {stored.name}"
        )
    sample_format = sample_format or stored
    center_hz = name.capture.center_hz or _auxi_center_hz(path, first_byte)
    frame_bytes = wav.channels * bits // 8
    return Dataset(
        container="wav",
        path=path,
        sample_format=sample_format,
        channel_count=max(1, frame_bytes // sample_format.sample_bytes),
        sample_rate_hz=float(wav.samplerate),
        captures=(replace(name.capture, byte_offset=first_byte, center_hz=center_hz),),
        end_byte=_end_of_samples(path, first_byte + wav.frames * frame_bytes, stored.big_endian),
    )


def _auxi_center_hz(path: Path, first_byte: int) -> float | None:
    """From the chunk that HDSDR, SDRangel and others write: two dates, then the centre."""
    with path.open("rb") as file:
        found = re.search(rb"auxi.{4}(.{36})", file.read(min(first_byte, 1 << 16)), re.DOTALL)
    if not found:
        return None
    year, month, center_hz = struct.unpack("<HH28xI", found[1])
    # Other programs put XML under the same name.
    return float(center_hz) if center_hz and 1970 <= year < 2200 and month <= 12 else None


def _end_of_samples(path: Path, declared_end_byte: int, big_endian: bool) -> int:
    """The header is right only if another chunk, or nothing, follows where it says samples end.

    Otherwise the recorder was stopped before it wrote the length, or the length passed 4 GiB.
    """
    file_bytes = path.stat().st_size
    next_chunk_byte = declared_end_byte + declared_end_byte % 2
    with path.open("rb") as file:
        file.seek(next_chunk_byte)
        chunk_header = file.read(8)
    chunk_bytes = int.from_bytes(chunk_header[4:], "big" if big_endian else "little")
    is_chunk = re.match(rb"[\w ]{4}", chunk_header) and next_chunk_byte + chunk_bytes < file_bytes
    return declared_end_byte if is_chunk or not chunk_header else file_bytes
