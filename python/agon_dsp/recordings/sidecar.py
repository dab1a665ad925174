# SPDX-License-Identifier: GPL-3.0-or-later
"""The SigMF metadata that a recording's annotations go into."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path

from .dataset import Dataset
from .errors import RecordingError
from .recording import Recording
from .sample_format import CF32
from .sigmf_metadata import DATA_SUFFIX, JsonObject, format_time, load_document_at
from .sigmf_paths import find_sidecar, sidecar_names, with_sigmf_suffix
from .sigmf_reader import captures_from_first_sample
from .sigmf_writer import new_document
from .timeline import EARLIEST_DATE_S


def metadata_to_annotate(recording: Recording) -> tuple[Path, JsonObject]:
    """The recording's own metadata file, or one beside it, and what that holds or should hold."""
    dataset = recording.dataset
    path = dataset.metadata_path or find_sidecar(dataset.path)
    if path is None:
        return _free_name(dataset.path), _describe_as_foreign(recording)
    document = load_document_at(path)
    if document["global"].get("agon:source_file"):
        # It only records earlier options, and the latest ones may be a correction.
        _record_options(recording, document)
    return path, document


def _free_name(data_path: Path) -> Path:
    for name in sidecar_names(data_path):
        paired_data = with_sigmf_suffix(name, DATA_SUFFIX)
        if not name.exists() and (paired_data == data_path or not paired_data.exists()):
            return name
    raise RecordingError(f"{name.name} describes another recording; move it away first")


def _describe_as_foreign(recording: Recording) -> JsonObject:
    """Describe a file of another format, or an archive, as a non-conforming dataset."""
    dataset = recording.dataset
    first = dataset.captures[0]
    if dataset.archived_document is not None:
        document = copy.deepcopy(dataset.archived_document)
        # The checksum is that of the member, and the dataset is now the whole archive.
        document["global"].pop("core:sha512", None)
        document["captures"] = captures_from_first_sample(document)
    else:
        document = new_document(dataset.sample_format.name, recording.sample_rate_hz)
        document["captures"] = list(_sigmf_captures(dataset))
        _record_options(recording, document)

    if document["global"].get("core:metadata_only"):
        return document
    if dataset.path.suffix != DATA_SUFFIX:
        document["global"]["core:dataset"] = dataset.path.name
    if first.byte_offset:
        document["captures"][0]["core:header_bytes"] = first.byte_offset
    if trailing_bytes := dataset.path.stat().st_size - dataset.end_byte:
        document["global"]["core:trailing_bytes"] = trailing_bytes
    return document


def _sigmf_captures(dataset: Dataset) -> Iterator[JsonObject]:
    """The first, and each later one that has a new time or centre."""
    earlier = None
    for capture in dataset.captures:
        is_dated = capture.unix_time_s is not None and capture.unix_time_s >= EARLIEST_DATE_S
        if earlier is None or is_dated or capture.center_hz != earlier.center_hz:
            fields: JsonObject = {"core:sample_start": capture.sample_start}
            if capture.center_hz is not None:
                fields["core:frequency"] = capture.center_hz
            if is_dated and capture.unix_time_s:
                fields["core:datetime"] = format_time(capture.unix_time_s)
            yield fields
        earlier = capture


def _record_options(recording: Recording, document: JsonObject) -> None:
    dataset = recording.dataset
    document["global"] |= {
        "agon:source_file": dataset.path.name,
        "core:datatype": dataset.sample_format.name,
        "core:num_channels": dataset.channel_count,
        "core:sample_rate": recording.sample_rate_hz,
    }
    if dataset.sample_format.bits == 24 or dataset.container in ("tdms", "file_meta"):
        # SigMF has no such datatype or layout, so no reader may take the samples by this.
        document["global"] |= {"core:datatype": CF32.name, "core:metadata_only": True}
    second_start = dataset.captures[1].sample_start if dataset.captures[1:] else math.inf
    if recording.center_hz is not None and document["captures"] and recording.start < second_start:
        tuned_hz = recording.center_hz
        if recording.lnb_lo_hz is not None:
            tuned_hz = (tuned_hz - recording.lnb_lo_hz) * (-1 if recording.invert else 1)
        document["captures"][0]["core:frequency"] = tuned_hz
