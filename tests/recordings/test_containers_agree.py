# SPDX-License-Identifier: GPL-3.0-or-later
"""The same samples give the same records in every container, and each can be annotated."""

import json

import numpy as np
import pytest
import sigmf
import soundfile

from agon_cli.main import main
from agon_dsp.recordings import open_recording
from recording_files import encoded, file_meta_file, sigmf_pair, tdms_file
from simulated_links import RATE_HZ, SNAPSHOT, capture, of_type

# Eight bits, which every container holds exactly.
FLOATS = capture(((6, 8),), 20 * SNAPSHOT).view("f4").reshape(-1, 2)
LEVELS = np.round(FLOATS * (100 / abs(FLOATS).max())).astype(int)
SAMPLES = (LEVELS / 128).astype("f4").view("c8").ravel()
RATE = {"NI_RF_IQRate": RATE_HZ}


def raw(folder, extension, datatype):
    path = folder / f"2023-08-05_08-02-00_1000000SPS_0Hz.{extension}"
    path.write_bytes(encoded(LEVELS, datatype))
    return path


def pair(folder, datatype):
    data = encoded(LEVELS, datatype)
    return sigmf_pair(folder, data=data, datatype=datatype, sample_rate=RATE_HZ)


def archive(folder):
    sigmf.fromfile(pair(folder, "ci8")).archive(folder / "packed.sigmf")
    return folder / "packed.sigmf"


def wav(folder, form, subtype):
    soundfile.write(
        folder / "a.wav", (LEVELS << 8).astype("i2"), int(RATE_HZ), subtype, format=form
    )
    return folder / "a.wav"


CONTAINERS = {
    "SigMF cu16_be": lambda folder: pair(folder, "cu16_be"),
    "SigMF archive": archive,
    "raw cu8": lambda folder: raw(folder, "CU8", "cu8"),
    "raw ci16": lambda folder: raw(folder, "s16", "ci16_le"),
    "WAV": lambda folder: wav(folder, "WAV", "PCM_16"),
    "RF64": lambda folder: wav(folder, "RF64", "PCM_24"),
    "TDMS complex": lambda folder: tdms_file(folder, {"rx": SAMPLES}, RATE),
    "TDMS pair": lambda folder: tdms_file(folder, {"I": SAMPLES.real, "Q": SAMPLES.imag}, RATE, 9),
    "TDMS interleaved": lambda folder: tdms_file(
        folder,
        {"rx": LEVELS.astype("i1").ravel()},
        RATE | {"NI_RF_WaveformType": "InterleavedIQCluster"},
    ),
    "File Meta": lambda folder: file_meta_file(folder, SAMPLES, RATE_HZ, segment=50_000),
    "File Meta detached": lambda folder: file_meta_file(
        folder, SAMPLES, RATE_HZ, detached=True, segment=50_000
    ),
}


def detected(path, *options):
    output = path.with_name("records.jsonl")
    assert main(["detect", str(path), "--jsonl", str(output), "--threads", "0", *options]) == 0
    return [json.loads(line) | {"time": None} for line in output.read_text().splitlines()]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    records = detected(pair(tmp_path_factory.mktemp("reference"), "cf32_le"))
    assert len(of_type(records, "event")) == 1
    return records


@pytest.mark.parametrize("container", CONTAINERS)
def test_records_and_annotations_do_not_depend_on_the_container(tmp_path, expected, container):
    path = CONTAINERS[container](tmp_path)
    assert detected(path, "--annotate") == expected
    meta_path = path.with_suffix(".sigmf-meta")
    document = json.loads(meta_path.read_text())
    sigmf.validate.validate(document)
    (note,), (event,) = document["annotations"], of_type(expected, "event")
    assert note["core:sample_start"] == event["sample_start"]
    for name in (path, meta_path):
        np.testing.assert_array_equal(open_recording(name).read(), SAMPLES)
