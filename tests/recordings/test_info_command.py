# SPDX-License-Identifier: GPL-3.0-or-later
import json

import pytest

from agon_cli.main import main
from recording_files import core, raw_file, sigmf_pair
from simulated_links import RATE_HZ, capture


def facts(capsys, *arguments):
    assert main(["info", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_tells_the_metadata_and_the_carrier(tmp_path, capsys):
    captures = [core(sample_start=0, frequency=1.2e9, datetime="2026-01-01T00:00:00.5Z")]
    captures.append(core(sample_start=500_000, global_index=500_300, frequency=1.3e9))
    path = sigmf_pair(tmp_path, captures, capture().tobytes(), sample_rate=RATE_HZ)
    found = facts(capsys, path, "--lnb-lo", "10G")
    (carrier,) = found["carriers"]
    assert (found["format"], found["sample_rate"]) == ("sigmf", RATE_HZ)
    assert (found["sample_count"], found["center_frequency"]) == (len(capture()), 11.2e9)
    assert (found["samples_lost"], found["retunes"]) == (300, 1)
    assert found["time"] == "2026-01-01T00:00:00.500000Z"
    assert carrier["modulation"] == "QPSK"
    assert carrier["symbol_rate"] == pytest.approx(4e5, rel=1e-4)
    assert carrier["center_hz"] == pytest.approx(11.2e9, abs=500)
    assert carrier["cnr_db"] == pytest.approx(20, abs=1)
    assert main(["info", str(path)]) == 0
    assert "carrier 0     QPSK of 400 kBd" in capsys.readouterr().out


def test_what_is_unknown_is_null(tmp_path, capsys):
    found = facts(capsys, raw_file(tmp_path), "--rate", "48k")
    assert (found["center_frequency"], found["time"], found["carriers"]) == (None, None, [])


@pytest.mark.parametrize(
    ("name", "modulation", "symbol_rate"),
    [("meteor_qpsk.wav", "QPSK", 72e3), ("lilacsat1.wav", "BPSK", 9600)],
)
def test_real_carriers(test_data, capsys, name, modulation, symbol_rate):
    (carrier,) = facts(capsys, test_data / "recordings" / name)["carriers"]
    assert carrier["modulation"] == modulation
    assert carrier["symbol_rate"] == pytest.approx(symbol_rate, rel=2e-3)
