# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF pairs and archives.

The sigmf package is not used here: its ``read_samples`` returns the header bytes of later
captures as samples, and it cannot open every unfinished file. Tests hold our values to its own.
"""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from .dataset import Capture, Dataset
from .errors import RecordingError
from .sample_format import SampleFormat
from .sigmf_metadata import (
    DATA_SUFFIX,
    EXTENSION_NAME,
    META_SUFFIX,
    JsonObject,
    count_field,
    hertz_field,
    load_document,
    objects_field,
    text_field,
    time_field,
)
from .sigmf_paths import with_sigmf_suffix


def read_sigmf_pair(
    meta_path: Path, document: JsonObject, sample_format: SampleFormat | None
) -> Dataset:
    data_path = meta_path.with_name(_data_name(meta_path.name, document))
    if not data_path.is_file():
        raise RecordingError(f"there are no samples: the data file {data_path.name} is missing")
    return _describe(meta_path, document, data_path, 0, data_path.stat().st_size, sample_format)


def read_sigmf_archive(path: Path, sample_format: SampleFormat | None) -> Dataset:
    """Describe the recording in a tar file, to be read in place."""
    import tarfile

    try:
        with tarfile.open(path, "r:") as archive:
            members = {PurePosixPath(each.name): each for each in archive if each.isfile()}
            # macOS adds a "._" twin of each file that it archives.
            meta_names = [
                name
                for name in members
                if name.suffix == META_SUFFIX and not name.name.startswith("._")
            ]
            if len(meta_names) != 1:
                raise RecordingError(
                    f"the archive holds {len(meta_names)} recordings; unpack it and name one"
                )
            meta_file = archive.extractfile(members[meta_names[0]])
            assert meta_file is not None  # only a member that is no file gives None
            document = load_document(meta_file)
    except tarfile.TarError as error:
        raise RecordingError(f"the archive is cut short or is not a tar file: {error}") from error

    data_name = meta_names[0].with_name(_data_name(meta_names[0].name, document))
    data = members.get(data_name)
    if data is None or data.issparse():
        raise RecordingError(f"the archive has no plain data file {data_name.name}")
    end_byte = data.offset_data + data.size
    return _describe(None, document, path, data.offset_data, end_byte, sample_format)


def first_sample_index(document: JsonObject) -> int:
    """What the metadata calls the file's first sample.

    Writers differ on whether indices include core:offset. One below it shows that they do not.
    """
    offset = count_field(document["global"], "core:offset", 0)
    starts = (count_field(capture, "core:sample_start") for capture in document["captures"])
    return offset if min(starts, default=offset) >= offset else 0


def captures_from_first_sample(document: JsonObject) -> list[JsonObject]:
    """The captures, after a blank one for any leading samples that none describes."""
    captures: list[JsonObject] = document["captures"]
    first_index = first_sample_index(document)
    if any(capture["core:sample_start"] == first_index for capture in captures):
        return captures
    return [{"core:sample_start": first_index}, *captures]


def _data_name(meta_name: str, document: JsonObject) -> str:
    name = text_field(document["global"], "core:dataset")
    if not name:
        return with_sigmf_suffix(Path(meta_name), DATA_SUFFIX).name
    if Path(name).name != name:
        raise RecordingError(f"core:dataset must name a file in the same folder, not {name!r}")
    return name


def _describe(
    meta_path: Path | None,
    document: JsonObject,
    data_path: Path,
    first_byte: int,
    end_byte: int,
    sample_format: SampleFormat | None,
) -> Dataset:
    header = document["global"]
    _refuse_required_extensions(header)
    if sample_format is None:
        datatype = text_field(header, "core:datatype")
        if not datatype or header.get("core:metadata_only") is True:
            raise RecordingError("the metadata does not say how samples are stored; give --format")
        sample_format = SampleFormat.parse(datatype)
    channel_count = count_field(header, "core:num_channels", 1)

    captures = captures_from_first_sample(document)
    starts = [count_field(capture, "core:sample_start") for capture in captures]
    if starts != sorted(starts):
        raise RecordingError("captures must be in order of core:sample_start")
    first_index = first_sample_index(document)

    try:
        rate_hz, rate_flaw = hertz_field(header, "core:sample_rate"), None
    except RecordingError as error:
        rate_hz, rate_flaw = None, str(error)  # no matter, if the user gives one

    frame_bytes = sample_format.sample_bytes * channel_count
    return Dataset(
        container="sigmf",
        path=data_path,
        sample_format=sample_format,
        channel_count=channel_count,
        sample_rate_hz=rate_hz,
        rate_flaw=rate_flaw,
        captures=tuple(_locate_captures(captures, first_index, first_byte, frame_bytes)),
        end_byte=end_byte - count_field(header, "core:trailing_bytes", 0),
        metadata_path=meta_path,
        archived_document=None if meta_path else document,
    )


def _locate_captures(
    captures: list[JsonObject], first_index: int, first_byte: int, frame_bytes: int
) -> Iterator[Capture]:
    skipped_bytes = first_byte
    stream_lead: int | None = None  # how far the original stream's index is ahead of the file's
    for capture in captures:
        index = count_field(capture, "core:sample_start")
        skipped_bytes += count_field(capture, "core:header_bytes", 0)
        lead = count_field(capture, "core:global_index", index + (stream_lead or 0)) - index
        unix_time_s, time_resolution_s = time_field(capture, "core:datetime")
        yield Capture(
            sample_start=index - first_index,
            byte_offset=skipped_bytes + (index - first_index) * frame_bytes,
            center_hz=hertz_field(capture, "core:frequency"),
            unix_time_s=unix_time_s,
            time_resolution_s=time_resolution_s,
            samples_lost=0 if stream_lead is None else max(0, lead - stream_lead),
        )
        stream_lead = lead


def _refuse_required_extensions(header: JsonObject) -> None:
    for extension in objects_field(header, "core:extensions"):
        name = text_field(extension, "name")
        if extension.get("optional") is False and name != EXTENSION_NAME:
            raise RecordingError(
                f"the metadata requires the unknown extension {name!r}; "
                'mark it "optional": true if the samples can be read without it'
            )
