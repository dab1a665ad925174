# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon scan` on real Dask processes, all on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from agon_cli.main import main
from agon_dsp.recordings import write_sigmf
from agon_lab.simulation.link import Link, simulate
from agon_lab.simulation.transmitter import Carrier
from simulated_links import RATE_HZ, SNAPSHOT, capture, noise, of_type
from waiting import wait_until

CUT = 128 * SNAPSHOT
PIECES = ["--piece-samples", str(CUT)]
# Before a cut but read by both pieces, across the first cut, and well inside the last piece.
BURSTS = ((90, 12), (120, 20), (350, 12))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "older").mkdir()
    write_sigmf(folder / "long", [capture(BURSTS, 3 * CUT + 999)], RATE_HZ)
    write_sigmf(folder / "older" / "short", [capture()], RATE_HZ)
    write_sigmf(folder / "older" / "silent", [noise(100_000)], RATE_HZ)
    (folder / "notes.txt").write_text("dish 2")
    return folder


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def findings(records, name=None):
    """Events and totals, as `agon detect` and `agon scan` both give them."""
    records = [each for each in records if name is None or each["file"] == str(name)]
    keys = ("samples_in", "samples_judged", "samples_not_judged", "events")
    events = of_type(records, "event")
    return (
        [(each["id"], each["sample_start"], each["sample_count"], each["kind"]) for each in events],
        [records[-1][key] for key in keys],
    )


def detected(path, folder):
    assert main(["detect", str(path), "--jsonl", str(folder / "whole.jsonl")]) == 0
    return findings(records_in(folder / "whole.jsonl"))


@pytest.fixture(scope="module")
def expected(archive, tmp_path_factory):
    found = detected(archive / "long", tmp_path_factory.mktemp("whole"))
    assert len(found[0]) == len(BURSTS)
    return found


def start(stack, *command, **settings):
    process = stack.enter_context(subprocess.Popen(list(map(str, command)), text=True, **settings))
    stack.callback(process.kill)
    return process


def start_worker(stack, address):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *LOOPBACK]
    return start(stack, *command, "--nthreads", 1, "--no-nanny", cwd="/")


def start_scheduler(stack, folder):
    contact = folder / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", 0, *LOOPBACK]
    start(stack, *command, "--scheduler-file", contact)
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    return json.loads(contact.read_text())["address"]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with ExitStack() as stack:
        address = start_scheduler(stack, tmp_path_factory.mktemp("scheduler"))
        start_worker(stack, address)
        yield ["--scheduler", address]


def scan(*arguments):
    return main(["scan", *map(str, arguments)])


def test_a_local_cluster_scans_a_folder_and_listens_on_loopback_only(archive, expected, tmp_path):
    (broken := tmp_path / "broken.wav").write_bytes(b"RIFF")
    command = ["agon", "scan", archive, broken, archive / "long.sigmf-data", *PIECES]
    addresses = set()

    def has_ended():
        try:
            main_process = psutil.Process(process.pid)
            for each in (main_process, *main_process.children(recursive=True)):
                addresses.update(socket.laddr.ip for socket in each.net_connections())
        except psutil.Error:
            pass
        return process.poll() is not None

    with ExitStack() as stack:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = start(stack, *command, "--workers", 2, "--jsonl", tmp_path / "out", **pipes)
        wait_until(has_ended)
        output, errors = process.communicate()
    assert (process.returncode, addresses) == (1, {"127.0.0.1"})
    records = records_in(tmp_path / "out")
    assert findings(records, archive / "long.sigmf-meta") == expected
    assert [each["events"] for each in of_type(records, "summary")] == [3, 2, 0]
    assert (records[-1]["file"], records[-1]["notice"]) == (str(broken), "unreadable")
    assert "silent.sigmf-meta: nothing could be judged" in output
    assert "5 events in 2 of 3 files" in output
    for words in ("left out 1", "0% scanned", f"cannot scan {broken}", "1 of 4 files could not"):
        assert words in errors
    assert all(line.startswith("agon: ") for line in errors.splitlines())


def test_it_survives_a_killed_worker_and_resumes_after_being_killed(archive, expected, tmp_path):
    output, journal = tmp_path / "out", tmp_path / "out.journal"

    def kill_after(lines, process):
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= lines)
        process.kill()
        process.wait()

    with ExitStack() as stack:
        address = start_scheduler(stack, tmp_path)
        arguments = [archive / "long", *PIECES, "--scheduler", address, "--jsonl", output]
        first = start(stack, "agon", "scan", *arguments)
        # The header, the plan and a piece. The scan then waits, with no worker left.
        kill_after(3, start_worker(stack, address))
        start_worker(stack, address)
        kill_after(4, first)
        done = journal.read_text()
        with journal.open("a") as file:
            file.write('{"half a li')
        assert scan(*arguments) == 0
    assert findings(records_in(output)) == expected
    assert journal.read_text().startswith(done)
    assert journal.read_text().count('"seams"') == 3

    # With nothing left to do, it needs no scheduler.
    before = output.read_text()
    assert scan(*arguments) == 0
    assert output.read_text() == before


def test_changed_files_and_options_are_scanned_again(scheduler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def events(*options):
        assert scan("pass", *scheduler, "--jsonl", "out", *options) == 0
        return records_in(tmp_path / "out")[-1]["events"]

    write_sigmf("pass", [capture()], RATE_HZ)
    assert (events(), events("--count", 30 * SNAPSHOT)) == (2, 1)
    write_sigmf("pass", [capture(())], RATE_HZ, overwrite=True)
    assert events() == 0


def test_a_jammer_that_outlasts_the_overlap_is_one_event(scheduler, tmp_path):
    """The second piece begins under it, and cannot know what is hidden there."""
    samples = capture((), 3 * CUT).copy()
    jammed = slice(40 * SNAPSHOT, 300 * SNAPSHOT)
    samples[jammed] += 4 * np.std(samples) * noise(jammed.stop - jammed.start)
    path = write_sigmf(tmp_path / "jammed", [samples], RATE_HZ)
    expected = detected(path, tmp_path)
    assert len(expected[0]) == 1
    assert scan(path, *PIECES, *scheduler, "--jsonl", tmp_path / "out") == 0
    assert findings(records_in(tmp_path / "out")) == expected


def test_a_carrier_that_comes_on_late_leaves_the_totals_right(scheduler, tmp_path):
    """The recording is cut, since its start shows one carrier."""
    samples = capture(BURSTS, 3 * CUT + 999)[: 2 * CUT].copy()
    late = slice(30 * SNAPSHOT, len(samples))
    link = Link(Carrier(symbol_rate=0.1, center=0.38), cnr_db=40)
    chunks = simulate(link, [], late.stop - late.start, np.random.default_rng(3))
    neighbour = np.concatenate(list(chunks))
    samples[late] += 0.4 * np.std(samples) / np.std(neighbour) * neighbour
    path = write_sigmf(tmp_path / "two", [samples], RATE_HZ)
    expected = detected(path, tmp_path)
    assert scan(path, *PIECES, *scheduler, "--jsonl", tmp_path / "out") == 0
    records = records_in(tmp_path / "out")
    assert len(records[-1]["carriers"]) == 2
    assert findings(records) == expected


def test_lrfhss_events_keep_their_labels_across_cuts(scheduler, tmp_path):
    record = 327_680
    samples = noise(13 * record)
    for first, count, cycles in ((1, 1, 0.1), (5, 3, 0.2)):
        samples[first * record :][: count * record] += 2 * np.exp(
            2j * np.pi * cycles * np.arange(count * record)
        )
    path = write_sigmf(tmp_path / "uplink", [samples], 156_250)
    assert main(["recognize", str(path), "--jsonl", str(tmp_path / "whole")]) == 0
    options = ["--detector", "lrfhss", "--piece-samples", 1, "--jsonl", tmp_path / "out"]
    assert scan(path, *scheduler, *options) == 0
    whole, scanned = records_in(tmp_path / "whole"), records_in(tmp_path / "out")
    assert (tmp_path / "out.journal").read_text().count('"seams"') == 2
    assert len(of_type(whole, "event")) == 2
    assert of_type(scanned, "event", "summary") == [
        each | {"file": str(path)} for each in of_type(whole, "event", "summary")
    ]


def test_a_failure_on_a_worker_costs_one_file(scheduler, tmp_path, capsys):
    write_sigmf(tmp_path / "a", [capture()], RATE_HZ)
    write_sigmf(tmp_path / "b", [capture()], RATE_HZ / 100)
    assert scan(tmp_path, *scheduler, "--symbol-rate", "400k", "--jsonl", "-") == 1
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len(of_type(records, "event")) == 2
    assert (records[-1]["notice"], "symbol rate" in records[-1]["message"]) == ("unreadable", True)


def test_a_wrong_address_costs_no_earlier_output(tmp_path):
    (output := tmp_path / "out").write_text('{"type": "summary"}\n')
    path = write_sigmf(tmp_path / "pass", [noise(100)], RATE_HZ)
    assert scan(path, "--scheduler", "dask://127.0.0.1", "--jsonl", output) == 1
    assert records_in(output) == [{"type": "summary"}]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.wav"], "no such file"),
        (["empty"], "no recordings in empty"),
        (["pass", "--profile", "notes"], "not a usable profile"),
        (["pass", "--scheduler", "dask://127.0.0.1"], "no Dask scheduler"),
        (["pass", "--model", "notes"], "notes"),
        (["pass", "--jsonl", "notes"], "will not be overwritten"),
        (["pass", "--journal", "notes"], "not a journal"),
        (["pass", "--jsonl", "pass.sigmf-data"], "named like a recording"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(
    tmp_path, monkeypatch, capfd, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    write_sigmf("pass", [noise(100)], RATE_HZ)
    (tmp_path / "notes").write_text("dish 2")
    (tmp_path / "empty").mkdir()
    before = {name: os.path.getsize(name) for name in os.listdir()}
    assert scan(*arguments) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert {name: os.path.getsize(name) for name in os.listdir()} == before
