# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon detect`, as a user runs it."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from scipy.signal import resample_poly

from agon_dsp.recordings import write_sigmf
from simulated_links import RATE_HZ, SNAPSHOT, assert_finds_bursts, capture, noise, of_type

MODEL = Path(__file__).parents[2] / "gr-agon/models/field.onnx"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sigmf("link", [capture()], RATE_HZ, center_hz=11.7e9)
    return tmp_path


def detect(*arguments, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    return subprocess.run(["agon", "detect", *arguments], text=True, **settings)


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def start_on_a_long_recording(*arguments):
    """Returns once records are flowing. The file is sparse: hours of zeros follow the capture."""
    os.truncate("link.sigmf-data", 1 << 36)
    process = subprocess.Popen(
        ["agon", "detect", "link.sigmf-meta", "--jsonl", "-", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    )
    assert json.loads(process.stdout.readline())["sample_start"] == 0
    return process


def test_standard_output_holds_only_records_even_on_a_first_run(folder, monkeypatch):
    monkeypatch.delenv("GR_CONF_LOG_LOG_LEVEL")
    fresh = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    result = detect("link.sigmf-meta", "--jsonl", "-", env=os.environ | fresh)
    assert (result.returncode, result.stderr) == (0, "")
    records = parse(result.stdout)
    assert_finds_bursts(records)
    assert len(of_type(records, "snapshot")) == 48
    assert (records[-1]["type"], records[-1]["samples_in"]) == ("summary", len(capture()))


def test_table_file_and_annotations_count_from_the_start_of_the_file():
    result = detect("link.sigmf-meta", "--start", "32768", "--jsonl", "out.jsonl", "--annotate")
    assert result.returncode == 0, result.stderr
    records = parse(Path("out.jsonl").read_text())
    assert records[0]["sample_start"] == 32768
    assert_finds_bursts(records)
    starts = [event["sample_start"] for event in of_type(records, "event")]
    annotations = json.loads(Path("link.sigmf-meta").read_text())["annotations"]
    assert [annotation["core:sample_start"] for annotation in annotations] == starts
    rows = result.stdout.splitlines()[1:3]
    assert all(
        f" {start} " in row and "MHz" in row for start, row in zip(starts, rows, strict=True)
    )
    assert "Watched QPSK of 400 kBd at 11700.0000 MHz" in result.stdout
    assert "2 events" in result.stdout
    assert "clean" not in result.stdout


def test_clean_comes_with_its_share_and_its_limit():
    printed = detect("link.sigmf-meta", "--count", str(7 * SNAPSHOT + SNAPSHOT // 2)).stdout
    assert "Judged 93.3%" in printed
    assert "What was judged is clean down to an INR of" in printed


def test_only_those_without_a_profile_are_told_to_calibrate():
    calibrate = ["agon", "calibrate", "link.sigmf-meta", "--count", "120k", "--output", "own.json"]
    subprocess.run(calibrate, check=True, capture_output=True)
    write_sigmf("faded", [noise(10 * SNAPSHOT)], RATE_HZ)
    write_sigmf("other", [resample_poly(capture()[:120_000], 2, 1).astype("complex64")], RATE_HZ)
    assert "agon calibrate" in detect("other.sigmf-meta").stdout
    for name, words in (("faded", "has faded"), ("other", "was not applied")):
        printed = detect(f"{name}.sigmf-meta", "--profile", "own.json").stdout
        assert words in printed
        assert "agon calibrate" not in printed


@pytest.mark.parametrize(
    "count, reason, advice",
    [(100_000, "no carrier", "--offset"), (500, "less than a snapshot", "--snapshot-symbols")],
)
def test_when_nothing_is_judged_it_says_why_and_what_to_try(count, reason, advice):
    noise(count).tofile("noise.cf32")
    result = detect("noise.cf32", "--rate", "1M")
    assert result.returncode == 0
    assert all(words in result.stdout for words in ("Nothing could be judged", reason, advice))
    assert "clean" not in result.stdout


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--model", "meadow"], "no model called"),
        (["--profile", "link.sigmf-meta"], "profile"),
        (["--false-alarm-rate", "2"], "false alarm rate"),
        (["--symbol-rate", "5M"], "symbol rate"),
        (["--snapshot-symbols", "1" + "0" * 20], "snapshot"),
        (["--threads", "-2"], "--threads"),
        (["--jsonl", "link.sigmf-data"], "is the recording"),
        (["--jsonl", "./link.sigmf-meta"], "is the recording's metadata"),
        (["--jsonl", "other.sigmf-meta"], "named like a SigMF recording"),
        (["--jsonl", "mine.onnx", "--model", "mine.onnx"], "is the model"),
        (["--jsonl", "mine.onnx"], "will not be overwritten"),
        (["--profile", "earlier.jsonl"], "is the profile"),
        (["--jsonl", "absent/out.jsonl"], "cannot write"),
        (["--jsonl", "/dev/full"], "No space left"),
    ],
)
def test_bad_input_is_one_line_and_changes_no_file(folder, arguments, complaint):
    shutil.copy(MODEL, "mine.onnx")
    Path("earlier.jsonl").write_text('{"type": "summary"}\n')
    before = contents(folder)
    result = detect("link.sigmf-meta", "--jsonl", "earlier.jsonl", *arguments)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert complaint in line
    assert result.stdout == ""
    assert contents(folder) == before


def test_a_file_that_fills_up_keeps_only_whole_lines():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    os.truncate("link.sigmf-data", 1 << 36)
    arguments = ("link.sigmf-meta", "--jsonl", "out.jsonl", "--snapshot-symbols", "819")
    result = detect(*arguments, preexec_fn=limit_file_size)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot write out.jsonl" in result.stderr
    assert parse(Path("out.jsonl").read_text())[-1]["type"] == "snapshot"


def test_ctrl_c_ends_with_a_summary_and_no_annotations():
    before = Path("link.sigmf-meta").read_text()
    process = start_on_a_long_recording("--annotate")
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate()
    assert process.returncode == 128 + signal.SIGINT
    assert 0 < parse(output)[-1]["samples_in"] < 1 << 33
    assert errors.startswith(b"agon: interrupted") and errors.count(b"\n") == 1
    assert Path("link.sigmf-meta").read_text() == before


def test_a_reader_that_leaves_ends_it_quietly():
    process = start_on_a_long_recording()
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 128 + signal.SIGPIPE


def test_a_recording_that_shrinks_midway_is_an_error():
    process = start_on_a_long_recording()
    os.truncate("link.sigmf-data", 0)
    _, errors = process.communicate()
    assert (process.returncode, errors.count(b"\n")) == (1, 1)
    assert b"link.sigmf" in errors


def test_progress_goes_to_a_terminal():
    screen, terminal = pty.openpty()
    assert detect("link.sigmf-meta", stderr=terminal).returncode == 0
    assert b"% read" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
