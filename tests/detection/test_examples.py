# SPDX-License-Identifier: GPL-3.0-or-later
"""The example flowgraphs compile with grcc, and their scripts find what is there."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from agon_dsp.recordings import write_sigmf
from simulated_links import RATE_HZ, assert_finds_bursts, capture, of_type

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name, folder, *arguments):
    subprocess.run(["grcc", "-o", folder, EXAMPLES / f"{name}.grc"], cwd=folder, check=True)
    command = [sys.executable, f"{name}.py", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_simulated_link_finds_its_tone(tmp_path):
    records = run_example("simulated_link", tmp_path)
    (event,) = of_type(records, "event")
    assert event["sample_start"] == pytest.approx(500_000, abs=20_000)
    assert event["sample_count"] == pytest.approx(500_000, abs=40_000)
    assert event["freq_lower_hz"] <= 30e3 <= event["freq_upper_hz"] < event["freq_lower_hz"] + 30e3
    assert records[-1]["carriers"][0]["modulation"] == "QPSK"


def test_stages_find_the_bursts_of_a_recording(tmp_path):
    path = write_sigmf(tmp_path / "link", [capture()], RATE_HZ)
    assert_finds_bursts(run_example("stages", tmp_path, "--recording", path, "--samp-rate", "1M"))
