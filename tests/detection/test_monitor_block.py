# SPDX-License-Identifier: GPL-3.0-or-later
"""What interference_monitor reports, and where it puts it."""

import json
import re
from pathlib import Path

import numpy as np
import pmt
import pytest
from gnuradio import agon

from agon_dsp import _native
from flowgraphs import run_monitor, rx_time, tag
from simulated_links import (
    RATE_HZ,
    SNAPSHOT,
    assert_finds_bursts,
    assert_tiles,
    capture,
    noise,
    of_type,
)

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "gr-agon/models/field.onnx"


@pytest.fixture(scope="module")
def plain():
    return run_monitor(capture())


def clean(snapshots):
    return capture((), snapshots * SNAPSHOT + 5000)


def test_records_are_the_engines(plain):
    engine = _native.Monitor(RATE_HZ, str(MODEL))
    assert plain.records == engine.feed(capture()) + engine.finish()
    assert_finds_bursts(plain.records)
    assert_tiles(plain.records, len(capture()))


def test_messages_and_summary_carry_what_the_tags_do(plain):
    assert plain.results == of_type(plain.records, "snapshot", "gap")
    assert plain.events == of_type(plain.records, "event_start", "event", "notice", "summary")
    assert plain.block.summary() == plain.records[-1]
    assert plain.block.error is None


def test_held_tags_sit_on_the_snapshot_that_decided_them(plain):
    assert plain.tagged[-1][0] == len(capture()) - 1
    offset_of_next_result = None
    for offset, record in reversed(plain.tagged[:-1]):
        if record["type"] in ("snapshot", "gap"):
            offset_of_next_result = record["sample_start"]
        assert offset == offset_of_next_result
        if record["type"] == "event_start":
            assert offset < record["raised_at"] <= offset + SNAPSHOT + 1


def test_an_event_open_at_the_end_is_closed(plain):
    last_event, last_snapshot = (of_type(plain.records, name)[-1] for name in ("event", "snapshot"))
    assert (
        sum(last_event[key] - last_snapshot[key] for key in ("sample_start", "sample_count")) == 0
    )


@pytest.mark.parametrize("hold", [True, False])
@pytest.mark.parametrize("chunk, threads", [(7, 0), (1021, 1), (None, 2)])
def test_chunks_and_threads_change_nothing(plain, chunk, threads, hold):
    samples = capture()
    offsets = [0, 1020, 1021, SNAPSHOT, 20 * SNAPSHOT - 1, len(samples) - 1]
    tags = [tag(offset, "theirs", offset) for offset in offsets]
    result = run_monitor(samples, tags, chunk=chunk, threads=threads, hold=hold)
    assert np.array(result.sink.data(), np.complex64).tobytes() == samples.tobytes()
    theirs = [each for each in result.sink.tags() if str(each.key) == "theirs"]
    assert [(each.offset, pmt.to_long(each.value)) for each in theirs] == [(n, n) for n in offsets]
    assert result.records == plain.records
    late = [now[0] - held[0] for now, held in zip(result.tagged, plain.tagged, strict=True)]
    assert min(late) == 0
    assert max(late) == 0 or not hold


def test_first_sample_and_centre_move_the_records_but_not_the_tags(plain):
    result = run_monitor(capture(), first_sample=1 << 40, center_freq=11.7e9)
    assert [offset for offset, _ in result.tagged] == [offset for offset, _ in plain.tagged]
    assert_tiles(result.records, len(capture()), first=1 << 40)
    event, at_baseband = (of_type(each.records, "event")[0] for each in (result, plain))
    assert event["freq_lower_hz"] - 11.7e9 == pytest.approx(at_baseband["freq_lower_hz"], abs=0.01)


@pytest.mark.parametrize(
    "mark, reason, lost",
    [
        (rx_time(100_001, samples_lost=777), "samples were lost", 777),
        (tag(100_001, "rx_freq", 2e9), "the receiver was retuned", None),
        (tag(100_001, "rx_rate", 2 * RATE_HZ), "the sample rate changed", None),
    ],
)
def test_no_snapshot_spans_a_break(mark, reason, lost):
    result = run_monitor(clean(12), [rx_time(0), tag(0, "rx_freq", 1e9), mark], chunk=4099)
    ((offset, gap),) = [pair for pair in result.tagged if pair[1].get("reason") == reason]
    assert (offset, gap["sample_start"], gap["samples_lost"]) == (100_001, 100_001, lost)
    if lost:
        assert gap["time"] == f"2023-11-14T12:00:00.{100_001 + lost}000Z"
    assert_tiles(result.records, len(clean(12)))
    assert of_type(result.records, "snapshot")[-1]["locked"]


def test_a_late_time_tag_dates_the_same_records_on_any_threads():
    tags = [rx_time(150_000), rx_time(170_000)]
    one, other = (run_monitor(clean(12), tags, threads=threads).records for threads in (0, 2))
    assert one == other
    assert [gap["reason"] for gap in of_type(one, "gap")] == ["less than a snapshot"]
    assert one[0]["time"] is None
    assert of_type(one, "snapshot")[-1]["time"].startswith("2023-11-14T12:00:00.18")


def test_malformed_stream_tags_are_ignored():
    values = ["soon", None, float("nan"), 1j, (1, 2, 3), (-1, 0.5), (1, float("inf")), (0.5, 0.5)]
    tags = [
        tag(50_000, key, value) for key in ("rx_time", "rx_rate", "rx_freq") for value in values
    ]
    tags += [tag(60_000, "rx_rate", 0.0), tag(60_000, "rx_rate", -1.0)]
    assert run_monitor(clean(6), tags).records == run_monitor(clean(6)).records


def test_nan_is_a_gap_and_still_passes():
    samples = clean(12).copy()
    samples[5 * SNAPSHOT + 8000] = complex(np.nan, np.inf)
    result = run_monitor(samples)
    assert np.array(result.sink.data(), np.complex64).tobytes() == samples.tobytes()
    spoilt = of_type(result.records, "gap")[0]
    assert "NaN" in spoilt["reason"]
    assert spoilt["sample_start"] == pytest.approx(5 * SNAPSHOT, abs=5)
    assert of_type(result.records, "snapshot")[-1]["locked"]


def test_noise_is_never_called_clean():
    result = run_monitor(noise(4 * SNAPSHOT))
    assert [record["interference"] for record in result.results] == [None] * 4
    assert result.tagged[-1] == (4 * SNAPSHOT - 1, result.block.summary())
    assert result.block.summary()["samples_judged"] == 0


def test_a_calibrate_message_learns_a_profile_and_saves_it(tmp_path):
    path = tmp_path / "station.json"
    path.write_text('{"format": "agon-profile", "format_version": 99}')
    message = {"command": "calibrate", "snapshots": 8, "path": str(path), "fixed_gain": True}
    result = run_monitor(clean(12), control=[message])
    (done,) = [record for record in result.events if record.get("notice") == "calibrated"]
    assert done["sample_start"] == pytest.approx(7 * SNAPSHOT, abs=5)
    assert json.loads(path.read_text())["fixed_gain"] is True
    assert run_monitor(clean(12), profile=path).block.summary()["carriers"][0]["profile_applied"]


@pytest.mark.parametrize("content", [noise(100).tobytes(), b'{"global": {}}', b'["format"]'])
def test_a_calibrate_message_replaces_no_other_file(content, tmp_path):
    (path := tmp_path / "kept").write_bytes(content)
    message = {"command": "calibrate", "snapshots": 8, "path": str(path)}
    result = run_monitor(clean(12), control=[message])
    (failed,) = [record for record in result.events if record.get("notice") == "calibration_failed"]
    assert "is not a profile" in failed["message"]
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


def test_malformed_control_messages_change_nothing(capfd):
    settings = [{"snapshots": 1}, {"snapshots": -5}, {"snapshots": "many"}, {"snapshots": 4.5}]
    settings += [{"snapshots": 4, key: 1} for key in ("path", "fixed_gain", "snapshot")]
    messages = [None, 5, "calibrate", (1, 2), {}, {"command": "stop"}, {"command": 1j}]
    messages += [{"command": "calibrate"} | each for each in settings]
    assert run_monitor(clean(6), control=messages).records == run_monitor(clean(6)).records
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.count("control message ignored") == len(messages)


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"model": "meadow"}, "no model called 'meadow'.*field"),
        ({"model": "absent.onnx"}, "cannot open the model"),
        ({"model": __file__}, "not a usable model"),
        ({"profile": "absent.json"}, "absent.json"),
        ({"samp_rate": 0}, "sample rate"),
        ({"offset": RATE_HZ}, "offset"),
        ({"center_freq": float("nan")}, "centre"),
        ({"snapshot_symbols": 10}, "snapshot symbols"),
        ({"false_alarm_rate": 0}, "false alarm rate"),
    ],
)
def test_bad_settings_are_refused_by_the_constructor(settings, complaint):
    with pytest.raises((ValueError, RuntimeError), match=complaint):
        agon.interference_monitor(**{"samp_rate": RATE_HZ} | settings)


def test_the_manual_names_every_field(plain):
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/records.md").read_text()))
    objects = [*plain.records, *plain.records[-1]["carriers"], plain.records[-1]["versions"]]
    assert {key for each in objects for key in each} <= documented
