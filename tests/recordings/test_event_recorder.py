# SPDX-License-Identifier: GPL-3.0-or-later
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import sigmf
from gnuradio import agon, blocks, gr
from numpy.testing import assert_array_equal

from agon_dsp.recordings import annotate, open_recording, write_sigmf
from flowgraphs import NOON_S, rx_time, source_of, tag
from simulated_links import RATE_HZ, capture
from waiting import wait_until

RAMP = np.arange(200_000).astype(np.complex64)


def event_tags(number, start, count, late=500, **fields):
    record = {"id": number, "sample_start": start, "sample_count": count} | fields
    return [
        tag(start + late, "agon_event_start", record),
        tag(start + count + late, "agon_event_end", record),
    ]


def record(folder, tags, chunk=10**6, **settings):
    recorder = agon.event_recorder(folder, RATE_HZ, **{"before_s": 0.001} | settings)
    flowgraph = gr.top_block()
    flowgraph.connect(source_of(RAMP, sorted(tags, key=lambda each: each.offset)), recorder)
    flowgraph.run(chunk)
    assert recorder.error is None
    return saved(folder)


def saved(folder):
    paths = sorted(folder.glob("event-*.sigmf-meta"))
    for path in paths:
        sigmf.fromfile(path).validate()
    return [(open_recording(path), json.loads(path.read_text())) for path in paths]


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize("hold", [False, True])
def test_it_saves_what_the_monitor_finds(tmp_path, hold):
    source = agon.recording_source(write_sigmf(tmp_path / "in", [capture()], RATE_HZ, 1e9), start=7)
    monitor = agon.interference_monitor(RATE_HZ, hold=hold, first_sample=7)
    flowgraph = gr.top_block()
    flowgraph.connect(source, monitor, agon.event_sink(tmp_path / "log"))
    flowgraph.connect(monitor, agon.event_recorder(tmp_path, RATE_HZ, 0.05, first_sample=7))
    flowgraph.run()
    records = map(json.loads, (tmp_path / "log").read_text().splitlines())
    events = [each for each in records if each["type"] == "event"]
    assert len(events) == 2
    for event, (recording, document) in zip(events, saved(tmp_path), strict=True):
        (note,) = document["annotations"]
        assert (note["core:sample_start"], recording.center_hz) == (50_000, 1e9)
        assert note["core:sample_count"] == event["sample_count"]
        assert (note["core:label"], note["agon:inr_db"]) == (event["kind"], event["inr_db"])
        assert "agon:cut_short" not in document["global"]
        first = event["sample_start"] - 50_000
        assert_array_equal(recording.read(), capture()[first : first + recording.sample_count])


@pytest.mark.parametrize("chunk", [7, 10**6])
def test_losses_and_retunes_become_captures(tmp_path, chunk):
    tags = [rx_time(0), tag(0, "rx_freq", 1e9), rx_time(4200, 300), tag(4700, "rx_freq", 2e9)]
    tags += event_tags(1, 5000, 2000, labels=["tone", "band"], inr_db=None)
    ((recording, document),) = record(tmp_path, tags, chunk)
    assert recording.path.stem == "event-000001-2023-11-14T120000Z"
    assert_array_equal(recording.read(), RAMP[4000:7501])
    found = [(each.sample_start, each.center_hz, each.samples_lost) for each in recording.segments]
    assert found == [(0, 1e9, 0), (200, 1e9, 300), (700, 2e9, 0)]
    assert recording.segments[0].time == (NOON_S, 0.004)
    assert document["annotations"][0]["agon:labels"] == ["tone", "band"]


def test_no_recording_spans_a_change_of_rate(tmp_path):
    tags = [tag(4500, "rx_rate", 2e6), tag(6000, "rx_rate", 1e6), *event_tags(1, 5000, 2000)]
    ((recording, document),) = record(tmp_path, tags)
    assert recording.sample_rate_hz == 2e6
    assert_array_equal(recording.read(), RAMP[4500:6000])
    assert document["global"]["agon:cut_short"] == "the sample rate changed"


def test_overlapping_events_share_a_recording_and_bad_tags_are_ignored(tmp_path, capfd):
    tags = [tag(9, "agon_event_start", 5), *event_tags(1, 5000, 2000), *event_tags(2, 6000, 3000)]
    ((recording, document),) = record(tmp_path, tags)
    assert_array_equal(recording.read(), RAMP[4000:9501])
    assert [note["core:sample_count"] for note in document["annotations"]] == [2000, 3000]
    assert "ignored" in capfd.readouterr().err


def test_only_its_own_oldest_recordings_make_room(tmp_path):
    many = [each for n in range(1, 19) for each in event_tags(n, 10_000 * n, 3000)]
    (renamed, _), (annotated, _), _ = record(tmp_path, many[:6], budget_mb=0.2)
    for suffix in (".sigmf-data", ".sigmf-meta"):
        shutil.move(renamed.path.with_suffix(suffix), tmp_path / f"event-000001-kept{suffix}")
    annotate(annotated, [{"sample_start": 5}])
    write_sigmf(tmp_path / "event-000004", [RAMP], RATE_HZ)
    theirs = {path: path.read_bytes() for path in tmp_path.iterdir() if "000003" not in path.name}

    recordings = record(tmp_path, many, budget_mb=0.2)
    assert {path: path.read_bytes() for path in theirs} == theirs
    assert 150_000 < bytes_in(tmp_path) - sum(map(len, theirs.values())) <= 200_000
    assert [each["annotations"][0]["agon:id"] for _, each in recordings[3:]] == [14, 15, 16, 17, 18]


def test_one_long_event_does_not_cost_all_the_others(tmp_path):
    tags = [each for n in range(1, 6) for each in event_tags(n, 10_000 * n, 3000)]
    recordings = record(tmp_path, [*tags, *event_tags(6, 60_000, 100_000)], budget_mb=0.2)
    assert bytes_in(tmp_path) <= 200_000
    assert len(recordings) == 5
    assert recordings[-1][1]["global"]["agon:cut_short"] == "the disk budget was reached"


@pytest.mark.parametrize("settings", [{"budget_mb": 0}, {"before_s": -1}, {"overload": "drop"}])
def test_bad_settings_are_named(tmp_path, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        agon.event_recorder(tmp_path, RATE_HZ, **settings)


def test_a_folder_serves_one_recorder_at_a_time(tmp_path):
    flowgraph = gr.top_block()
    flowgraph.connect(blocks.vector_source_c([0]), agon.event_recorder(tmp_path, RATE_HZ))
    with pytest.raises(ValueError, match="another event_recorder"):
        agon.event_recorder(tmp_path, RATE_HZ)
    flowgraph.run()
    agon.event_recorder(tmp_path, RATE_HZ)


PROGRAM = """
import resource, sys
import numpy as np, pmt
from gnuradio import agon, blocks, gr
def tag(offset, key, number):
    record = pmt.to_pmt({"id": number, "sample_start": offset, "sample_count": 10})
    return gr.python_to_tag((offset, pmt.intern(key), record, pmt.PMT_F))
tags = [tag(0, "agon_event_start", 1)]
if is_full := sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_003, 300_003))
    tags += [tag(50_000, "agon_event_end", 1), tag(60_000, "agon_event_start", 2)]
    tags += [tag(60_100, "agon_event_end", 2)]
source = blocks.vector_source_c(np.arange(70_000.0), not is_full, tags=tags)
recorder = agon.event_recorder(sys.argv[1], 1e6, before_s=0)
flowgraph = gr.top_block()
flowgraph.connect(source, blocks.throttle(8, 2e6), recorder)
flowgraph.run()
print(recorder.error)
"""


def test_a_failed_write_costs_only_that_recording(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path, "full"], capture_output=True, text=True
    )
    assert "File too large" in result.stdout
    (cut, document), (later, _) = saved(tmp_path)
    assert_array_equal(cut.read(), RAMP[:37_500])
    assert document["global"]["agon:cut_short"] == "a write failed"
    assert_array_equal(later.read(), RAMP[60_000:60_101])


def test_a_killed_recorder_leaves_a_valid_recording_that_still_counts(tmp_path):
    with subprocess.Popen([sys.executable, "-c", PROGRAM, tmp_path, "endless"]) as process:
        try:
            data = tmp_path / "event-000001.sigmf-data"
            wait_until(lambda: data.exists() and data.stat().st_size > 300_000)
        finally:
            process.send_signal(signal.SIGKILL)
    ((recording, document),) = saved(tmp_path)
    assert_array_equal(recording.read(0, 30_000), RAMP[:30_000])
    assert document["global"]["agon:cut_short"] == "it was not closed"
    ((newer, _),) = record(tmp_path, event_tags(1, 5000, 2000), budget_mb=0.2)
    assert newer.path.stem == "event-000002"


FLOWGRAPH = """
options:
  parameters: {id: record, generate_options: no_gui, run_options: run}
  states: {}
blocks:
- {name: samp_rate, id: variable, parameters: {value: '1e6'}, states: {state: enabled}}
- name: source
  id: agon_recording_source
  parameters: {path: pass.sigmf-meta}
  states: {state: enabled}
- {name: monitor, id: agon_interference_monitor, parameters: {}, states: {state: enabled}}
- {name: recorder, id: agon_event_recorder, parameters: {}, states: {state: enabled}}
connections:
- [source, '0', monitor, '0']
- [monitor, '0', recorder, '0']
metadata: {file_format: 1}
"""


def test_the_grc_definition_works_with_its_defaults(tmp_path):
    write_sigmf(tmp_path / "pass", [capture()], RATE_HZ)
    (tmp_path / "record.grc").write_text(FLOWGRAPH)
    subprocess.run(["grcc", "-o", tmp_path, tmp_path / "record.grc"], check=True)
    subprocess.run([sys.executable, "record.py"], check=True, cwd=tmp_path)
    assert len(saved(tmp_path / "events")) == 2
