# SPDX-License-Identifier: GPL-3.0-or-later
import json
import shutil

import numpy as np
import pytest
import sigmf
import soundfile
from numpy.testing import assert_array_equal

from agon_dsp.recordings import RecordingError, annotate, open_recording, write_sigmf
from recording_files import LEVELS, SAMPLES, core, raw_file, sigmf_pair, tdms_file

EVENT = {
    "id": 1,
    "sample_start": 100,
    "sample_count": 50,
    "kind": "tone",
    "inr_db": np.float32(3.5),
    "cir_db": None,
    "freq_lower_hz": 1e9 + 100,
    "freq_upper_hz": 1e9 + 200,
}


def validated(path):
    sigmf.fromfile(path).validate()
    return json.loads(path.read_text())


def starts(path):
    return [annotation["core:sample_start"] for annotation in validated(path)["annotations"]]


def test_a_written_recording_is_valid_and_reads_back(tmp_path):
    chunks = (chunk.astype(np.complex128) for chunk in np.array_split(SAMPLES, 7))
    notes = [core(sample_start=np.int64(9)), core(sample_start=2)]
    path = write_sigmf(tmp_path / "run.1", chunks, 2.4e6, 11.7e9, "a test", notes)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["run.1.sigmf-data", path.name]
    assert starts(path) == [2, 9]
    assert_array_equal(sigmf.fromfile(path).read_samples(), SAMPLES)
    recording = open_recording(tmp_path / "run.1")
    assert (recording.sample_rate_hz, recording.center_hz) == (2.4e6, 11.7e9)


def test_nothing_is_overwritten_unless_asked(tmp_path):
    path = sigmf_pair(tmp_path)
    with pytest.raises(RecordingError, match="already exists"):
        write_sigmf(path, [SAMPLES[:5]], 1e3)
    assert open_recording(path).sample_count == 1000
    write_sigmf(path, [SAMPLES[:5]], 1e3, overwrite=True)
    assert open_recording(path).sample_count == 5


def test_an_interrupted_write_leaves_the_folder_as_it_was(tmp_path):
    def chunks():
        yield SAMPLES[:5]
        raise KeyboardInterrupt

    path = sigmf_pair(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_sigmf(path, chunks(), 1e3, overwrite=True)
    assert len(list(tmp_path.iterdir())) == 2
    assert_array_equal(open_recording(path).read(), SAMPLES)


def test_annotating_keeps_all_other_metadata(tmp_path):
    theirs = core(sample_start=120, label="tone", generator="another program")
    captures = [core(sample_start=0, frequency=1e9)]
    path = sigmf_pair(tmp_path, captures, annotations=[theirs], hw="dish Ø 1.2 m")
    path.chmod(0o640)
    expected = json.loads(path.read_text())
    expected["global"]["core:extensions"] = [{"name": "agon", "version": "1.0.0", "optional": True}]
    ours = core(sample_start=100, sample_count=50, label="tone", generator="gr-agon")
    ours |= core(freq_lower_edge=1e9 + 100, freq_upper_edge=1e9 + 200)
    ours |= {"agon:id": 1, "agon:kind": "tone", "agon:inr_db": 3.5}
    ours |= {"agon:freq_lower_hz": 1e9 + 100, "agon:freq_upper_hz": 1e9 + 200}
    expected["annotations"].insert(0, ours)
    for _ in range(2):
        assert validated(annotate(open_recording(path), [EVENT])) == expected
    assert path.stat().st_mode & 0o777 == 0o640


def test_only_the_examined_stretch_and_channel_are_replaced(tmp_path):
    path = sigmf_pair(tmp_path, num_channels=2)
    events = [EVENT | {"sample_start": start} for start in (100, 200, 300)]
    annotate(open_recording(path, channel=1), events)
    annotate(open_recording(path, channel=0), [])
    annotate(open_recording(path, channel=1, start=200, count=100), [EVENT | {"sample_start": 210}])
    assert starts(path) == [100, 210, 300]


def test_each_detector_replaces_only_its_own_annotations(tmp_path):
    recording = open_recording(sigmf_pair(tmp_path))
    labels = ["reactive_comb", "multitone"]
    jamming = {"id": 1, "sample_start": 300, "sample_count": 9, "labels": labels, "inr_db": None}
    annotate(recording, [EVENT])
    document = validated(path := annotate(recording, [jamming]))
    assert document["global"]["core:extensions"][0]["version"] == "1.1.0"
    assert document["annotations"][1] == core(
        sample_start=300, sample_count=9, label="reactive_comb +1", generator="gr-agon"
    ) | {"agon:id": 1, "agon:labels": labels, "agon:detector": "lrfhss"}
    assert starts(annotate(recording, [EVENT | {"sample_start": 110}])) == [110, 300]
    annotate(recording, [], "lrfhss")
    assert starts(path) == [110]


def test_each_tdms_channel_keeps_its_annotations(tmp_path):
    path = tdms_file(tmp_path, {"a": SAMPLES, "b": SAMPLES}, {"dt": 1e-3})
    annotate(open_recording(path, channel="a"), [EVENT])
    assert starts(annotate(open_recording(path, channel="b"), [])) == [100]
    assert starts(annotate(open_recording(path, channel=0), [])) == []


def test_unknown_fields_are_left_out(tmp_path):
    recording = open_recording(sigmf_pair(tmp_path), start=10, count=20)
    path = annotate(recording, [dict.fromkeys(EVENT) | {"inr_db": float("nan")}])
    assert validated(path)["annotations"] == [
        core(sample_start=10, sample_count=20, label="interference", generator="gr-agon")
    ]


def test_annotations_share_the_captures_offset(tmp_path):
    path = sigmf_pair(tmp_path, [core(sample_start=500)], offset=500)
    assert starts(annotate(open_recording(path), [EVENT])) == [600]


def test_edges_stay_on_the_files_axis_behind_a_down_converter(tmp_path):
    path = sigmf_pair(tmp_path, [core(sample_start=0, frequency=4e9)])
    annotate(open_recording(path, lnb_lo_hz=5e9, invert=True), [EVENT])
    (note,) = validated(path)["annotations"]
    assert (note["core:freq_lower_edge"], note["core:freq_upper_edge"]) == (4e9 - 200, 4e9 - 100)
    assert note["agon:freq_lower_hz"] == 1e9 + 100


def test_invalid_metadata_is_left_untouched(tmp_path):
    path = sigmf_pair(tmp_path, author=7)
    before = path.read_bytes()
    with pytest.raises(RecordingError, match="core:author"):
        annotate(open_recording(path), [EVENT])
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["pass.cf32", "pass.wav", "packed.sigmf"])
def test_other_containers_get_a_metadata_file_beside_them(tmp_path, name):
    raw_file(tmp_path)
    soundfile.write(tmp_path / "pass.wav", LEVELS / 128, 1000, "FLOAT")
    (tmp_path / "pair").mkdir()
    sigmf.fromfile(sigmf_pair(tmp_path / "pair")).archive(tmp_path / "packed.sigmf")
    path = tmp_path / name
    before = path.read_bytes()
    for _ in range(2):
        meta_path = annotate(open_recording(path, rate_hz=1e3, center_hz=1e9), [EVENT])
    assert (meta_path, starts(meta_path)) == (path.with_suffix(".sigmf-meta"), [100])
    assert path.read_bytes() == before
    assert_array_equal(open_recording(meta_path).read(), SAMPLES)
    assert_array_equal(sigmf.fromfile(meta_path).read_samples(), SAMPLES)


def test_a_sidecar_does_not_take_another_recordings_name(tmp_path):
    other = sigmf_pair(tmp_path)
    path = annotate(open_recording(raw_file(tmp_path), rate_hz=1e3), [EVENT])
    assert (path.name, starts(path), starts(other)) == ("pass.cf32.sigmf-meta", [100], [])


def test_a_sidecar_remembers_the_latest_options(tmp_path):
    path = raw_file(tmp_path)
    annotate(open_recording(path, rate_hz=1e3), [])
    annotate(open_recording(path, rate_hz=2e3, center_hz=1e9, lnb_lo_hz=5e9), [])
    recording = open_recording(path)
    assert (recording.sample_rate_hz, recording.center_hz) == (2e3, 1e9)


def test_a_24_bit_wav_gets_metadata_only(tmp_path):
    soundfile.write(tmp_path / "pass.wav", LEVELS / 128, 1000, "PCM_24")
    for _ in range(2):
        path = annotate(open_recording(tmp_path / "pass.wav"), [EVENT])
    assert (path.name, starts(path)) == ("pass.sigmf-meta", [100])
    assert validated(path)["global"]["core:metadata_only"] is True


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("stem", ["V16-*", "rx-waveform-*"])
def test_real_annotations_survive(test_data, tmp_path, stem):
    for source in (test_data / "formats").glob(stem):
        shutil.copyfile(source, tmp_path / source.name)
    (path,) = tmp_path.glob("*.sigmf-meta")
    before = validated(path)["annotations"]
    after = validated(annotate(open_recording(path), [EVENT]))["annotations"]
    assert [note for note in after if "agon:id" not in note] == before
    assert len(after) == len(before) + 1
