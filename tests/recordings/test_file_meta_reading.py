# SPDX-License-Identifier: GPL-3.0-or-later
import subprocess
import sys

import pmt
import pytest
from numpy.testing import assert_array_equal

from agon_dsp.recordings import RecordingError, open_recording
from flowgraphs import tag
from recording_files import SAMPLES, file_meta_file

both_forms = pytest.mark.parametrize("detached", [False, True])


def stamp(offset, whole_s, fraction_s):
    time = pmt.make_tuple(pmt.from_uint64(whole_s), pmt.from_double(fraction_s))
    return tag(offset, "rx_time", time)


@both_forms
def test_samples_come_without_their_headers(tmp_path, detached):
    path = file_meta_file(tmp_path, detached=detached)
    for name in [path, f"{path}.hdr"] if detached else [path]:
        recording = open_recording(name)
        assert (recording.format, recording.sample_rate_hz) == ("file_meta", 1e3)
        assert_array_equal(recording.read(), SAMPLES)
    assert {(each.time, each.samples_lost) for each in recording.segments} == {(None, 0)}


@both_forms
def test_only_rx_time_tags_move_the_clock(tmp_path, detached):
    tags = [stamp(0, 1_700_000_000, 0.5), tag(0, "rx_freq", 1e9), tag(100, "burst", True)]
    tags += [stamp(600, 1_700_000_001, 0.35), tag(800, "rx_freq", 2e9)]
    recording = open_recording(file_meta_file(tmp_path, tags=tags, detached=detached))
    assert_array_equal(recording.read(), SAMPLES)
    for segment in recording.segments:
        start = segment.sample_start
        time_s = segment.time.whole_s - 1_700_000_000 + segment.time.fraction_s
        assert time_s == pytest.approx(0.5 + start / 1e3 + 0.25 * (start >= 600))
        assert segment.samples_lost == (250 if start == 600 else 0)
        assert segment.center_hz == (1e9 if start < 800 else 2e9)
    assert {600, 800} <= {segment.sample_start for segment in recording.segments}


def test_the_rate_may_change(tmp_path):
    path = file_meta_file(tmp_path, tags=[stamp(0, 50, 0.0), tag(500, "rx_rate", 2e3)])
    last = open_recording(path).segments[-1]
    assert (last.sample_start, last.sample_rate_hz, last.samples_lost) == (800, 2e3, 0)
    assert last.time == (50, pytest.approx(0.65))
    assert open_recording(path, start=600).sample_rate_hz == 2e3
    assert open_recording(path, start=600, rate_hz=5e3).sample_rate_hz == 1e4


@both_forms
def test_a_crashed_recorder_leaves_what_it_wrote(tmp_path, detached):
    path = file_meta_file(tmp_path, detached=detached)
    headers = path.with_name(f"{path.name}.hdr") if detached else path
    length = b"bytes\x0b" + (100 * 8).to_bytes(8, "big")
    assert headers.read_bytes().count(length) == 1
    headers.write_bytes(headers.read_bytes().replace(length, length[:6] + bytes(8)))
    path.write_bytes(path.read_bytes()[:-12])
    assert_array_equal(open_recording(path).read(), SAMPLES[:-2])


def test_a_cut_header_is_no_samples_and_a_damaged_one_is_named(tmp_path):
    path = file_meta_file(tmp_path)
    content = path.read_bytes()
    second_header = 150 + 300 * 8
    path.write_bytes(content[: second_header + 100])
    assert_array_equal(open_recording(path).read(), SAMPLES[:300])
    path.write_bytes(content[:second_header] + bytes(149) + content[second_header + 149 :])
    with pytest.raises(RecordingError, match=f"near byte {second_header} is damaged"):
        open_recording(path)


def test_the_readers_import_without_gnu_radio():
    code = "import sys; sys.modules.update(pmt=None, gnuradio=None); import agon_dsp.recordings"
    subprocess.run([sys.executable, "-c", code], check=True)
