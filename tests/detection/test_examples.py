# SPDX-License-Identifier: GPL-3.0-or-later
"""Every example flowgraph compiles with grcc. Those that need no hardware find what is there."""

import json
import runpy
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from agon_dsp.recordings import write_sigmf
from flowgraphs import run_monitor
from rfsa_stand_in import RESOURCE, StandIn
from simulated_links import RATE_HZ, SNAPSHOT, assert_finds_bursts, capture, of_type
from simulated_uplinks import RATE_HZ as UPLINK_RATE_HZ
from simulated_uplinks import uplink
from waiting import wait_until

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.grc"))


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run(["grcc", "-o", folder, *EXAMPLES], cwd=folder, check=True)
    return folder


@pytest.fixture
def link(tmp_path):
    """At another rate than the examples' first guess."""
    return write_sigmf(tmp_path / "link", [capture()], 2 * RATE_HZ)


@pytest.fixture
def window(qt, scripts):
    """Runs an example in this process, and gives it with a way to wait while it draws."""

    def wait(condition):
        wait_until(lambda: qt.processEvents() or condition())

    @contextmanager
    def opened(name, **parameters):
        example = runpy.run_path(str(scripts / f"{name}.py"))[name](**parameters)
        example.start()
        example.show()
        try:
            yield example, wait
        finally:
            example.stop()
            example.wait()
            example.hide()

    return opened


def records_in(text):
    return [json.loads(line) for line in text.splitlines()]


def run_script(script, *arguments):
    result = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return records_in(result.stdout)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_compiles(scripts, example):
    script = (scripts / f"{example.stem}.py").read_text()
    compile(script, example.name, "exec")
    assert ("overload='skip'" in script) == (example.stem in ("usrp", "pxie"))


def test_simulated_link_finds_each_kind_at_the_level_of_its_slider(window, capfd):
    with window("simulated_link") as (example, wait):
        status, banner = example.monitor.status, example.display.widget.banner
        example.pace.set_sample_rate(5e6)
        wait(lambda: banner.state == "interference")
        example.set_kind(0)
        wait(lambda: banner.state == "clean")
        example.set_inr_db(6)
        for kind in (1, 2, 3, 4):
            example.set_kind(kind)
            wait(lambda: status()["state"] == "interference")
            enough = status()["samples_in"] + 1_000_000
            wait(lambda: status()["samples_in"] > enough)  # noqa: B023
            example.set_kind(0)
            wait(lambda: status()["state"] == "clean")
        wait(lambda: example.records.nitems_read(0) > enough + 2_000_000)
    events = of_type(records_in(capfd.readouterr().out), "event")
    assert [event["kind"] for event in events] == ["carrier", "carrier", "tone", "sweep", "pulsed"]
    assert [event["inr_db"] for event in events] == pytest.approx([3, 6, 6, 6, 6], abs=2)


def test_replay_takes_the_rate_from_the_recording(window, link, capfd):
    with window("replay", recording=str(link)) as (example, wait):
        example.wait()
        wait(lambda: "Events: 2" in example.display.widget.banner.detail.text())
        assert example.display.widget.history.rate_hz == 2 * RATE_HZ
    records = records_in(capfd.readouterr().out)
    assert_finds_bursts(records)
    assert records[-1]["sample_rate"] == 2 * RATE_HZ


def test_lrfhss_names_a_tone_in_a_recording(window, tmp_path, capfd):
    path = write_sigmf(tmp_path / "uplink", [uplink(2, tone=(0, 1))], UPLINK_RATE_HZ)
    with window("lrfhss", recording=str(path)) as (example, wait):
        wait(lambda: "Tone" in example.display.widget.banner.detail.text())
        example.wait()
    (event,) = of_type(records_in(capfd.readouterr().out), "event")
    assert event["labels"] == ["tone"]


def test_pxie_watches_a_stand_in_for_the_analyser(window, capfd):
    with StandIn(capture(bursts=((4, 20),), count=16 * SNAPSHOT)) as server:
        settings = {"resource": RESOURCE, "server": server.address, "samp_rate": RATE_HZ}
        with window("pxie", **settings) as (example, wait):
            wait(lambda: "Events: 1" in example.display.widget.banner.detail.text())
            example.analyser.end()
            example.wait()
    event = of_type(records_in(capfd.readouterr().out), "event")[0]
    assert event["freq_lower_hz"] == pytest.approx(1.2e9, abs=RATE_HZ / 2)


@pytest.mark.parametrize("options, rate_hz", [((), 2 * RATE_HZ), (("--samp-rate", "3M"), 3e6)])
def test_stages_find_the_bursts_of_a_recording(scripts, link, options, rate_hz):
    records = run_script(scripts / "stages.py", "--recording", link, *options)
    assert_finds_bursts(records)
    assert records[-1]["carriers"][0]["symbol_rate"] == pytest.approx(0.4 * rate_hz, rel=1e-3)


def test_blanking_zeroes_exactly_the_flagged_snapshots(scripts, link, tmp_path):
    run_script(scripts / "blanking.py", "--recording", link, "--output", tmp_path / "out.cf32")
    expected = capture().copy()
    for snapshot in of_type(run_monitor(capture()).records, "snapshot"):
        if snapshot["interference"]:
            expected[snapshot["sample_start"] :][: snapshot["sample_count"]] = 0
    assert 0.5 < np.mean(expected == 0) < 0.7
    np.testing.assert_array_equal(np.fromfile(tmp_path / "out.cf32", np.complex64), expected)
