# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon monitor` on a recording and on a ZeroMQ stream: its records, outputs and ending."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager

import numpy as np
import pytest
import zmq
from gnuradio import gr, zeromq
from prometheus_client.parser import text_string_to_metric_families

from agon_cli.monitor.address import address
from agon_dsp.recordings import open_recording
from flowgraphs import rx_time, source_of, tag
from monitor_runs import assert_closed_one_event, monitoring, open_event_capture
from simulated_links import SNAPSHOT, assert_finds_bursts, capture, noise, of_type


@pytest.fixture
def recording(tmp_path):
    capture().tofile(tmp_path / "link.cf32")
    return tmp_path / "link.cf32", "--rate", "1M"


@pytest.fixture
def sender():
    with zmq.Context() as context, context.socket(zmq.XPUB) as sender:
        sender.linger, sender.rcvtimeo = 0, 120_000
        sender.setsockopt(zmq.XPUB_VERBOSE, 1)
        sender.bind("tcp://127.0.0.1:*")
        yield sender


@contextmanager
def monitoring_stream(folder, sender, *arguments):
    source = ("--zmq", sender.last_endpoint.decode(), "--rate", "1M")
    with monitoring(folder, *source, *arguments) as run:
        for _ in range(3):  # the two stock sources, and the probe that chooses between them
            sender.recv()
        yield run


def send(sender, samples):
    for start in range(0, len(samples), 4096):
        sender.send(samples[start : start + 4096].tobytes())


def agon(*arguments, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    return subprocess.run(["agon", *map(str, arguments)], text=True, timeout=120, **settings)


def without_stamps(records):
    stamps = ("sequence", "logged_at")
    return [{key: value for key, value in each.items() if key not in stamps} for each in records]


def test_a_replay_keeps_its_pace_and_gives_what_detect_gives(recording):
    slowly = (recording[0], "--rate", "400k", "--start", SNAPSHOT)
    started_s = time.monotonic()
    result = agon("monitor", *slowly, "--snapshots")
    assert time.monotonic() - started_s > 0.9 * len(capture()) / 400e3
    assert result.returncode == 0, result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["sequence"] for each in records] == list(range(1, len(records) + 1))
    assert (records[0]["type"], records[1]["notice"]) == ("heartbeat", "started")
    detected = map(json.loads, agon("detect", *slowly, "--jsonl", "-").stdout.splitlines())
    assert [each for each in without_stamps(records[2:]) if each["type"] != "heartbeat"] == list(
        detected
    )


def test_events_are_recorded_with_the_display_open(tmp_path, recording):
    options = ("--gui", "--record", tmp_path / "events", "--record-before", "0.01")
    env = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    with monitoring(tmp_path, *recording, *options, env=env) as run:
        run.wait_for(lambda: run.records("summary"))
        assert run.finish() == 0
    assert_finds_bursts(run.records())
    saved = [open_recording(path).read() for path in sorted(tmp_path.glob("events/*.sigmf-meta"))]
    for samples, event in zip(saved, run.records("event"), strict=True):
        assert (samples == capture()[event["sample_start"] - 10_000 :][: len(samples)]).all()


def test_a_log_is_appended_to_even_after_a_cut_line(tmp_path, recording):
    earlier = '{"type":"event","sample_start":5}\n{"type":"hea'
    log = tmp_path / "log.jsonl"
    log.write_text(earlier)
    assert agon("monitor", *recording, "--jsonl", log).returncode == 0
    assert log.read_text().startswith(earlier + "\n")
    records = [json.loads(line) for line in log.read_text().splitlines()[2:]]
    assert_finds_bursts(records)
    assert not of_type(records, "snapshot")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_open_event_of_a_stalled_stream(tmp_path, sender, number):
    with monitoring_stream(tmp_path, sender) as run:
        send(sender, open_event_capture())
        run.wait_for(lambda: run.records("event_start"))
        run.wait_for(lambda: any(each["sample_start"] for each in run.notices("stalled")))
        assert not run.records("event")
        assert run.finish(number) == 0
    assert_closed_one_event(run)
    assert run.records()[-1]["samples_in"] == len(open_event_capture())


def test_the_recogniser_names_a_tone_on_a_stream(tmp_path, sender):
    rate_hz, record_samples = 156_250, 327_680
    samples = noise(record_samples + 4096)
    samples += 2 * np.exp(2j * np.pi * 20_300 / rate_hz * np.arange(len(samples)))
    with monitoring_stream(tmp_path, sender, "--detector", "lrfhss", "--rate", rate_hz) as run:
        send(sender, samples)
        run.wait_for(lambda: run.records("event_start"))
        assert run.finish() == 0
    assert [event["labels"] for event in run.records("event")] == [["tone"]]


def test_a_signal_ends_a_replay(tmp_path, recording):
    with monitoring(tmp_path, recording[0], "--rate", "1k") as run:
        run.wait_for(lambda: run.notices("started"))
        assert run.finish() == 0
    assert run.records()[-1]["samples_in"] < len(capture())


def test_a_source_that_never_sends_is_reported_and_can_be_given_up(tmp_path, sender):
    with monitoring_stream(tmp_path, sender, "--stall-limit", "2s") as run:
        assert run.finish(None) == 1
    assert [each["notice"] for each in run.records("notice")] == ["started", "stalled", "failed"]
    assert {each["state"] for each in run.records("heartbeat")} == {"no_data"}
    assert run.records()[-1]["samples_in"] == 0


def test_tags_from_another_flowgraph_give_time_frequency_and_gaps(tmp_path):
    samples = open_event_capture()
    sink = zeromq.pub_sink(8, 1, "tcp://127.0.0.1:*", pass_tags=True, drop_on_hwm=False)
    tags = [rx_time(0), tag(0, "rx_freq", 1.2e9), rx_time(2 * SNAPSHOT, samples_lost=777)]
    flowgraph = gr.top_block()
    flowgraph.connect(source_of(samples, tags), sink)
    options = ("--rate", "1M", "--lnb-lo", "10G", "--count", len(samples))
    with monitoring(tmp_path, "--zmq", sink.last_endpoint(), *options) as run:
        run.wait_for(lambda: run.notices("stalled"))  # it has subscribed by then
        flowgraph.run()
        assert run.finish(None) == 0
    event = assert_closed_one_event(run)
    assert event["time"].startswith("2023-11-14T12:00:00.1")
    assert abs(event["freq_lower_hz"] - 11.2e9) < 500e3
    assert sum(gap["samples_lost"] for gap in run.records("gap")) == 777
    assert all(each["sample_start"] for each in run.notices("stalled")[1:])


def test_subscribers_and_metrics_follow_an_event(tmp_path, sender):
    def metrics():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            families = text_string_to_metric_families(reply.read().decode())
        samples = [sample for family in families for sample in family.samples]
        return {each.labels.get("state", each.name): each.value for each in samples}

    with monitoring_stream(tmp_path, sender, "--publish", "0", "--metrics", "0") as run:
        message = run.wait_for(lambda: run.notices("started"))[0]["message"]
        endpoint, url = re.search(r"on (tcp://127.0.0.1:\d+); .* (http://127.*)", message).groups()
        assert metrics()["no_data"] == 1 and "agon_cnr_db" not in metrics()
        with sender.context.socket(zmq.SUB) as subscriber:
            subscriber.rcvtimeo = 120_000
            subscriber.subscribe('{"type":"event')
            subscriber.connect(endpoint)
            run.wait_for(lambda: metrics()["agon_subscriptions"] == 1)
            send(sender, open_event_capture())
            assert [subscriber.recv_json()] == run.wait_for(lambda: run.records("event_start"))
        run.wait_for(lambda: run.notices("subscriber_lost"))

        def metrics_in_event():
            send(sender, open_event_capture()[-8 * SNAPSHOT :])
            return (seen := metrics())["interference"] and "agon_inr_db" in seen and seen

        seen = run.wait_for(metrics_in_event)
        assert run.finish() == 0
    assert seen["agon_events_total"] == 1 and seen["clean"] == 0
    assert 0 < seen["agon_judged_ratio"] <= 1 and seen["agon_inr_db"] > 5


def test_records_wait_out_a_full_disk_and_follow_a_rotated_log(tmp_path, sender):
    def limit_files_to(size):
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with monitoring_stream(tmp_path, sender, "--heartbeat", "0.1") as run:
        samples = open_event_capture()
        send(sender, samples[: 4 * SNAPSHOT])
        run.wait_for(lambda: run.notices("carrier_found"))
        limit_files_to(run.log.stat().st_size + 50)
        while "cannot write" not in (line := run.process.stderr.readline()):
            assert line
        send(sender, samples[4 * SNAPSHOT :])
        limit_files_to(resource.RLIM_INFINITY)
        run.wait_for(lambda: run.notices("output_recovered") and run.records("event_start"))
        assert run.notices("output_failed")
        rotated = run.log.rename(tmp_path / "log.1")
        run.wait_for(run.records)
        assert run.finish() == 0
    assert_closed_one_event(run)
    lines = (rotated.read_text() + run.log.read_text()).splitlines()
    assert [json.loads(line)["sequence"] for line in lines] == list(range(1, len(lines) + 1))


def test_events_that_the_log_never_took_are_printed(recording):
    result = agon("monitor", *recording, "--jsonl", "/dev/full")
    assert result.returncode == 1 and "No space left" in result.stderr.splitlines()[-1]
    assert_finds_bursts(map(json.loads, re.findall("not in the log: (.*)", result.stderr)))


def test_it_ends_when_its_only_reader_leaves(recording):
    line = ["agon", "monitor", recording[0], "--rate", "1k", "--heartbeat", "0.1"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(120) == 141


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "is required"),
        ("REC --zmq {port} --rate 1M", "not allowed"),
        ("--zmq 127.0.0.1:{port}", "--rate"),
        ("--zmq nonsense --rate 1M", "--zmq"),
        ("--zmq 127.0.0.1:{port} --rate 1M --gain 0", "--gain does not apply"),
        ("--rfsa PXI1Slot2 --rate 1M", "--center"),
        ("REC --rate 1M --heartbeat nan", "seconds"),
        ("REC --rate 1M --jsonl REC", "named like a recording"),
        ("REC --rate 1M --jsonl link", "other than records"),
        ("REC --rate 1M --jsonl missing/log.jsonl", "No such file"),
        ("REC --rate 1M --publish {port}", "already in use"),
        ("REC --rate 1M --metrics {port}", "already in use"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, line, cause):
    noise(100).tofile(path := tmp_path / "noise.cf32")
    (tmp_path / "link").symlink_to(path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = line.replace("REC", path.name).format(port=taken.getsockname()[1]).split()
        result = agon("monitor", *words, cwd=tmp_path)
    assert result.returncode in (1, 2) and not result.stdout
    [message] = result.stderr.splitlines()
    assert cause in message
    assert path.read_bytes() == noise(100).tobytes()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9000", "127.0.0.1:9000"),
        (":9000", "127.0.0.1:9000"),
        ("localhost:9000", "127.0.0.1:9000"),
        ("tcp://*:9000", "0.0.0.0:9000"),
        ("[::1]:9000", "[::1]:9000"),
    ],
)
def test_ports_are_on_loopback_unless_told_otherwise(text, expected):
    assert str(address(text)) == expected
