# SPDX-License-Identifier: GPL-3.0-or-later
import tarfile

import numpy as np
import pytest
import sigmf
from numpy.testing import assert_array_equal

from agon_dsp.recordings import RecordingError, Segment, open_recording
from recording_files import LEVELS, SAMPLES, core, encoded, sigmf_pair

WIDE_COMPONENTS = ("f32", "f64", "i16", "i32", "u16", "u32")
COMPONENTS = ["i8", "u8"] + [f"{c}_{order}" for c in WIDE_COMPONENTS for order in ("le", "be")]
NEW_YEAR_S = 1767225600


@pytest.mark.parametrize("component", COMPONENTS)
@pytest.mark.parametrize("domain", "cr")
def test_every_datatype_gives_the_values_of_the_sigmf_package(tmp_path, domain, component):
    levels, expected = (LEVELS, SAMPLES) if domain == "c" else (LEVELS[:, 0], SAMPLES.real)
    datatype = domain + component
    path = sigmf_pair(tmp_path, data=encoded(levels, datatype), datatype=datatype)
    recording = open_recording(path)
    assert recording.is_real == (domain == "r")
    assert_array_equal(recording.read(), expected)
    assert_array_equal(recording.read(), sigmf.fromfile(path).read_samples())


@pytest.mark.parametrize("name", ["pass", "pass.sigmf-meta", "pass.sigmf-data"])
def test_either_file_or_the_stem_names_it(tmp_path, name):
    sigmf_pair(tmp_path)
    recording = open_recording(tmp_path / name)
    assert (recording.format, recording.sample_rate_hz, recording.center_hz) == ("sigmf", 1e3, None)
    assert_array_equal(recording.read(), SAMPLES)


@pytest.mark.parametrize("datatype", ["cf32_le", "ci16_be", "cu8"])
def test_a_channel_must_be_chosen(tmp_path, datatype):
    data = encoded(np.stack([LEVELS[::-1], LEVELS, LEVELS[::-1]], axis=1), datatype)
    path = sigmf_pair(tmp_path, data=data, datatype=datatype, num_channels=3)
    assert_array_equal(open_recording(path, channel=1).read(), SAMPLES)
    for channel in (None, 3, -1):
        with pytest.raises(RecordingError, match="--channel"):
            open_recording(path, channel=channel)


def test_headers_and_trailer_are_not_samples(tmp_path):
    data = b"abc" + SAMPLES[:400].tobytes() + b"defgh" + SAMPLES[400:].tobytes() + b"x" * 17
    captures = [core(sample_start=0, header_bytes=3), core(sample_start=400, header_bytes=5)]
    path = sigmf_pair(tmp_path, captures, data, dataset="pass.dat", trailing_bytes=17)
    assert_array_equal(open_recording(path).read(), SAMPLES)
    assert_array_equal(open_recording(tmp_path / "pass.dat").read(399, 3), SAMPLES[399:402])


@pytest.mark.parametrize("first_index", [0, 5000])
def test_indices_may_or_may_not_include_the_offset(tmp_path, first_index):
    captures = [core(sample_start=first_index + start) for start in (0, 400)]
    recording = open_recording(sigmf_pair(tmp_path, captures, offset=5000))
    assert [segment.sample_start for segment in recording.segments] == [0, 400]
    assert_array_equal(recording.read(), SAMPLES)


def test_gaps_retunes_and_time_follow_the_stretch(tmp_path):
    captures = [
        core(sample_start=0, global_index=70, frequency=1e9, datetime="2026-01-01T00:00:00.25Z"),
        core(sample_start=500, global_index=1070, frequency=1e9),
        core(sample_start=750, frequency=2e9),
    ]
    path = sigmf_pair(tmp_path, captures)
    assert open_recording(path, start=250).segments == (
        Segment(0, 1e9, (NEW_YEAR_S, 0.5), 0),
        Segment(250, 1e9, (NEW_YEAR_S + 1, 0.25), 500),
        Segment(500, 2e9, (NEW_YEAR_S + 1, 0.5), 0),
    )
    assert open_recording(path, start=500, count=250).segments == (
        Segment(0, 1e9, (NEW_YEAR_S + 1, 0.25), 0),
    )
    retuned = open_recording(path, center_hz=5e9).segments
    assert [segment.center_hz for segment in retuned] == [5e9, 5e9, 6e9]


@pytest.mark.parametrize(
    ("second_stamp", "lost", "fraction_s"), [("00.001", 0, 0.0006), ("00.5", 499_400, 0.5)]
)
def test_a_pause_in_time_is_a_loss_but_rounding_is_not(tmp_path, second_stamp, lost, fraction_s):
    captures = [
        core(sample_start=0, datetime="2026-01-01T00:00:00Z"),
        core(sample_start=600, datetime=f"2026-01-01T00:00:{second_stamp}Z"),
    ]
    recording = open_recording(sigmf_pair(tmp_path, captures, sample_rate=1e6))
    assert recording.segments[1] == Segment(600, None, (NEW_YEAR_S, fraction_s), lost)


@pytest.mark.parametrize(
    "stamp", ["2026-01-01T00:00:00.123456789Z", "2026-01-01 01:00:00.123456789+01:00"]
)
def test_time_keeps_its_nanoseconds(tmp_path, stamp):
    recording = open_recording(sigmf_pair(tmp_path, [core(sample_start=0, datetime=stamp)]))
    assert recording.segments[0].time == (NEW_YEAR_S, 0.123456789)


def test_an_unfinished_file_gives_what_it_holds(tmp_path):
    captures = [core(sample_start=0), core(sample_start=900)]
    recording = open_recording(sigmf_pair(tmp_path, captures, SAMPLES.tobytes()[:4005]))
    assert len(recording.segments) == 1
    assert_array_equal(recording.read(), SAMPLES[:500])


def test_an_archive_is_read_in_place(tmp_path):
    archive = tmp_path / "packed.sigmf"
    sigmf.fromfile(sigmf_pair(tmp_path)).archive(archive)
    assert_array_equal(open_recording(tmp_path / "packed").read(), SAMPLES)
    with tarfile.open(archive, "a") as tar:
        tar.add(tmp_path / "pass.sigmf-meta", "other.sigmf-meta")
    with pytest.raises(RecordingError, match="holds 2 recordings"):
        open_recording(archive)
    archive.write_bytes(archive.read_bytes()[:4000])
    with pytest.raises(RecordingError, match="cut short"):
        open_recording(archive)


def test_options_override_metadata(tmp_path):
    path = sigmf_pair(tmp_path, data=encoded(LEVELS, "ci8"), sample_rate=0, datatype="wrong")
    recording = open_recording(path, rate_hz=5e6, sample_format="ci8", center_hz=7e8)
    assert (recording.sample_rate_hz, recording.center_hz) == (5e6, 7e8)
    assert_array_equal(recording.read(), SAMPLES)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sample_rate": None}, "--rate"),
        ({"sample_rate": -1}, "--rate"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"sample_rate": True}, "core:sample_rate"),
        ({"sample_rate": float("nan")}, "core:sample_rate"),
        ({"sample_rate": 10**400}, "core:sample_rate"),
        ({"datatype": None}, "--format"),
        ({"datatype": "cf16_le"}, "unknown sample format"),
        ({"datatype": 32}, "core:datatype"),
        ({"num_channels": 0}, "0 channels"),
        ({"num_channels": 1025}, "1 to 1024"),
        ({"num_channels": 1.5}, "core:num_channels"),
        ({"trailing_bytes": 10**6}, "no samples"),
        ({"data": b""}, "no samples"),
        ({"dataset": "./pass.dat"}, "same folder"),
        ({"extensions": [{"name": "beam", "version": "1", "optional": False}]}, "'beam'"),
        ({"captures": {}}, "list of objects"),
        ({"captures": [{}]}, "core:sample_start"),
        ({"captures": [core(sample_start=5), core(sample_start=0)]}, "in order"),
        ({"captures": [core(sample_start=0, frequency=[1])]}, "core:frequency"),
        ({"captures": [core(sample_start=0, datetime="01/02/2024")]}, "core:datetime"),
        ({"captures": [core(sample_start=0, datetime="2024-13-01T00:00:00Z")]}, "core:datetime"),
    ],
)
def test_bad_metadata_is_named_in_one_line(tmp_path, fields, cause):
    with pytest.raises(RecordingError, match=rf"\A.*pass.sigmf-meta: .*{cause}.*\Z"):
        open_recording(sigmf_pair(tmp_path, **fields))


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"global": {', "JSON"), ("[" * 10**5, "JSON"), ("[]", "global"), ("", "empty")],
    ids=["cut", "deep", "list", "empty"],
)
def test_broken_json_is_refused(tmp_path, text, cause):
    path = sigmf_pair(tmp_path)
    path.write_text(text)
    with pytest.raises(RecordingError, match=cause):
        open_recording(path)


def test_oversized_metadata_is_refused(tmp_path):
    path = sigmf_pair(tmp_path)
    with path.open("ab") as file:
        file.truncate(65 << 20)
    with pytest.raises(RecordingError, match="64 MiB"):
        open_recording(path)


@pytest.mark.parametrize(("gone", "named"), [("meta", "data"), ("data", "meta")])
def test_the_missing_half_of_a_pair_is_named(tmp_path, gone, named):
    sigmf_pair(tmp_path)
    (tmp_path / f"pass.sigmf-{gone}").unlink()
    with pytest.raises(RecordingError, match=f"pass.sigmf-{gone} is missing"):
        open_recording(tmp_path / f"pass.sigmf-{named}")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("pattern", ["V16-*.sigmf-meta", "rx-waveform-*.sigmf-meta"])
def test_real_files_match_the_sigmf_package(test_data, pattern):
    (path,) = (test_data / "formats").glob(pattern)
    reference = sigmf.fromfile(path)
    recording = open_recording(path)
    assert recording.center_hz == reference.get_captures()[0]["core:frequency"]
    assert_array_equal(recording.read(), reference.read_samples())


def test_the_rate_option_overrides_a_rate_that_is_no_number(tmp_path):
    path = sigmf_pair(tmp_path, sample_rate="n/a")
    with pytest.raises(RecordingError, match=r"core:sample_rate .* give --rate"):
        open_recording(path)
    assert open_recording(path, rate_hz=5e3).sample_rate_hz == 5e3
