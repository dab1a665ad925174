# SPDX-License-Identifier: GPL-3.0-or-later
"""Scenario files, catalogues, and `agon simulate --benchmark orbit`."""

import csv
import json

import numpy as np
import pytest
from sgp4.api import Satrec
from sgp4.exporter import export_omm
from sgp4.io import fix_checksum

from agon_cli.main import main
from agon_dsp.recordings import open_recording
from agon_lab.evaluation.truth import annotated_intervals
from agon_lab.orbit import Steps, load_scenario, simulate_steps
from agon_lab.orbit.catalogue import read_catalogue


def tle(name="STARLINK-1", number=90001, day="25280.5", turns="15.06", drag=" 10000-3"):
    first = f"1 {number}U 25001A   {day:0<14}  .00000000  00000+0 {drag} 0  999"
    second = f"2 {number}  53.0000 154.0000 0001000  87.0000 272.0000 {turns:0<11}    1"
    return f"{name}\n{fix_checksum(first)}\n{fix_checksum(second)}\n"


def omm_texts():
    fields = export_omm(Satrec.twoline2rv(*tle().splitlines()[1:]), "STARLINK-1")
    values = [str(value) for value in fields.values()]
    pairs = list(zip(fields, values, strict=True))
    return {
        "json": json.dumps([fields]),
        "csv": f"{','.join(fields)}\n{','.join(values)}\n \n",
        "spreadsheet": f"My fleet\n{';'.join(fields).lower()}\n"
        + ";".join(each if "T" in each else each.replace(".", ",") for each in values),
        "xml": "<ndm><segment>" + "".join(f"<{k}>{v}</{k}>" for k, v in pairs) + "</segment></ndm>",
        "kvn": "CCSDS_OMM_VERS = 2.0\n" + "".join(f"{k} = {v}\n" for k, v in pairs),
        "tle from windows": "\ufeff\r\n0 " + tle().replace("\n", "  \r\n\r\n"),
    }


@pytest.mark.parametrize("form", omm_texts())
def test_every_form_gives_the_same_orbit(form, tmp_path):
    (tmp_path / "a").write_bytes(omm_texts()[form].encode())
    (found,) = read_catalogue(tmp_path / "a")
    assert (found.name, found.number) == ("STARLINK-1", 90001)
    expected = Satrec.twoline2rv(*tle().splitlines()[1:]).sgp4(2460958.5, 0)[1]
    np.testing.assert_allclose(found.orbit.sgp4(2460958.5, 0)[1], expected, atol=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (tle().replace("53.0000", "54.0000"), "line 3 does not match its checksum"),
        (tle().replace("  ", " "), "fixed columns"),
        (tle().rsplit("\n", 2)[0], "no line 2"),
        ("<html>Too many requests</html>", "holds no TLE"),
        ('[{"MEAN_MOTION": 15}]', "object 1 has no ECCENTRICITY"),
    ],
)
def test_a_damaged_catalogue_is_refused_with_the_place(text, cause, tmp_path):
    (tmp_path / "a").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_catalogue(tmp_path / "a")


def test_stale_mixed_and_decayed_elements_are_reported(tmp_path):
    (tmp_path / "a.tle").write_text(
        tle()
        + tle()
        + tle("STARLINK-OLD", 90002, day="25180.5")
        + tle("STARLINK-LOW", 90003, turns="16.4", drag=" 90000-1")
    )
    steps = simulate_steps(load_scenario(duration_h=6, step_s=60), [tmp_path])
    assert steps.sources[1] == "starlink: 3 of 3 catalogued satellites"
    warnings = "\n".join(steps.warnings)
    for words in ("mixed", "1 of starlink's 3", "on: STARLINK-LOW", "no catalogue holds oneweb"):
        assert words in warnings
    assert np.all(np.isneginf(steps.epfd_db[steps.visible_links == 0]))


def test_real_catalogues_give_the_expected_sky(test_data):
    steps = simulate_steps(load_scenario(duration_h=4, step_s=60), [test_data / "orbits"])
    assert f"{steps.scenario.start:%F}" == "2025-10-07"
    assert np.median(steps.inr_db) == pytest.approx(-20, abs=1)
    assert np.median(steps.cnr_db) == pytest.approx(39.5, abs=0.3)


def test_a_scenario_file_lists_only_what_differs(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "Band: c\ndish_m: 2.4\nmodulations: qpsk, 8psk\nstart: 2025/10/07 14:00+02:00\nstep_s: 010",
        "utf-8-sig",
    )
    scenario = load_scenario(tmp_path / "s.yaml")
    assert (scenario.frequency_ghz, scenario.dish_m, scenario.step_s) == (4, 2.4, 10)
    assert scenario.modulations == ("QPSK", "8PSK") and scenario.start.hour == 12
    assert scenario.latitude_deg == 47.69


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("latitude: 50", "did you mean latitude_deg"),
        ("dish_m: 1\ndish_m: 2", "line 2 sets dish_m a second time"),
        ("dish_m: 1,2", "'1,2' is not a number"),
        ("dish_m: 0.3", "at least 0.51"),
        ("start: 07/10/2025", "is not a time like"),
        ("step_s: 0.001", "more than 1,000,000 steps"),
        ("format_version: 2", "format_version 2"),
    ],
)
def test_a_wrong_scenario_is_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load_scenario(tmp_path / "s.yaml")


def test_the_command_writes_the_data_set_its_plots_and_a_pass(tmp_path, capsys):
    command = ["simulate", "--benchmark", "orbit", str(tmp_path), "--hours", "0.5"]
    assert main([*command, "--scale", "0.002", "--pass-snapshots", "1"]) == 0
    steps = Steps.load(tmp_path / "steps.npz")
    with (tmp_path / "steps.csv").open() as file:
        assert [row["label"] == "1" for row in csv.DictReader(file)] == steps.label.tolist()
    assert all((tmp_path / name).stat().st_size for name in ("epfd.png", "visible_links.png"))
    test = open_recording(tmp_path / "test.sigmf-meta")
    assert test.sample_count == 4 * 16384 and len(annotated_intervals(test)) == 2
    replay = open_recording(tmp_path / "pass.sigmf-meta")
    shown = [each["agon:step"] for each in json.loads(replay.path.read_text())["annotations"]]
    assert steps.epfd_db.argmax() in shown and len(set(steps.wanted[shown])) == 1
    assert len(annotated_intervals(replay)) == steps.label[shown].sum()

    assert main(command) == 1 and "--force" in capsys.readouterr().err
    assert main([*command, "--force", "--scale", "0", "--pass-snapshots", "0"]) == 0
    assert not list(tmp_path.glob("*.sigmf-*"))
