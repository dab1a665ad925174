# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon report` writes one page that says what `agon detect` says, and shows it."""

import json
import os
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from agon_cli.main import main
from agon_cli.report.spectra import Residuals, received
from agon_dsp.recordings import open_recording, write_sigmf
from agon_lab.simulation.interferers import draw_interferer
from agon_lab.simulation.link import Link, simulate
from agon_lab.simulation.transmitter import Carrier
from simulated_links import RATE_HZ, SNAPSHOT, capture, noise
from simulated_uplinks import RATE_HZ as UPLINK_RATE_HZ
from simulated_uplinks import uplink


class Page(HTMLParser):
    """The elements in order, each a dict of its attributes, its `tag` and the `text` after it."""

    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(each["text"] for each in self.elements if each["tag"] != "style")
        self.headline = self.find("h1")[0]["text"].strip()

    def handle_starttag(self, tag, attributes):
        self.elements.append({**dict(attributes), "tag": tag, "text": ""})

    def handle_data(self, data):
        if self.elements:
            self.elements[-1]["text"] += data

    def find(self, tag, style=None):
        return [e for e in self.elements if e["tag"] == tag and style in (None, e.get("class"))]


def report(path, *options):
    assert main(["report", str(path), *map(str, options)]) == 0
    return Page(path.with_name(path.name + ".html"))


@pytest.fixture
def link(tmp_path):
    return write_sigmf(tmp_path / "link", [capture()], RATE_HZ, center_hz=11.7e9)


def test_the_page_is_self_contained_and_in_order(link, capsys):
    page = report(link)
    assert page.headline == "Interference found: 2 events"
    assert page.headline in capsys.readouterr().out
    headings = [each["text"].strip() for each in page.find("h2")]
    assert headings == ["Timeline", "Events", "Not judged", "Notices", "Settings"]
    assert "less than a snapshot" in page.text and "11700 MHz" in page.text
    links = [each[key] for each in page.elements for key in ("href", "src") if key in each]
    assert all(each.startswith(("#", "data:")) for each in links) and not page.find("script")
    assert {each[1:] for each in links if each[0] == "#"} == {s["id"] for s in page.find("section")}


@pytest.mark.parametrize("start", [0, 3 * SNAPSHOT])
def test_each_interferer_rises_inside_its_band_after_cancellation(link, start):
    page = report(link, "--start", start)
    bands, lines = page.find("rect", "band"), page.find("path", "line series-1")[-4:]
    assert len(bands) == 4
    for band, line in zip(bands[1::2], lines[1::2], strict=True):
        xs, ys = np.array(re.findall(r"([\d.]+),([\d.]+)", line["d"]), float).T
        high = xs[ys < (ys.min() + ys.max()) / 2] - float(band["x"])
        assert -5 < high.min() < high.max() < float(band["width"]) + 5


def test_spectra_before_and_after_share_a_scale(tmp_path):
    rng = np.random.default_rng(1)
    link = Link(cnr_db=20, carrier=Carrier(symbol_rate=0.1))
    samples = np.concatenate(list(simulate(link, [], 16 * SNAPSHOT, rng)))
    recording = open_recording(write_sigmf(tmp_path / "slow", [samples], RATE_HZ))
    raw = received(recording, 0, len(samples), 2e3, 1000)
    residual = Residuals(recording).mean(0, len(samples), 4 * SNAPSHOT)
    floor_db = raw.decibels_at(np.linspace(80e3, 100e3)).mean()
    assert residual.decibels_at(np.linspace(-40e3, 40e3)).mean() == pytest.approx(floor_db, abs=0.5)


def test_no_residual_is_shown_for_interference_that_breaks_the_lock(tmp_path):
    rng, link = np.random.default_rng(1), Link(cnr_db=20)
    jammer = draw_interferer("narrow", link.carrier, 30, 16 * SNAPSHOT, 16 * SNAPSHOT, rng)
    page = report(
        write_sigmf(tmp_path / "a", simulate(link, [jammer], 48 * SNAPSHOT, rng), RATE_HZ)
    )
    assert "could not be cancelled here" in page.text and "After cancellation" not in page.text


@pytest.mark.parametrize(
    "samples, style, words",
    [
        (lambda: capture(bursts=()), "clean", "99.4% that was judged"),
        (lambda: np.append(capture(bursts=()), noise(1 << 19) / 100), "unknown", "only"),
        (lambda: noise(3 * SNAPSHOT), "unknown", "Nothing could be judged"),
        (lambda: np.full(3 * SNAPSHOT, np.nan, np.complex64), "unknown", "Nothing could be judged"),
        (lambda: noise(5), "unknown", "Nothing could be judged"),
    ],
)
def test_only_what_was_judged_is_called_clean(tmp_path, samples, style, words):
    page = report(write_sigmf(tmp_path / "a", [samples()], RATE_HZ))
    assert words in page.headline and page.find("header", style)
    assert page.find("rect", "verdict unjudged")


def test_names_and_metadata_stay_text(tmp_path):
    name, description = '<i x="1">{{7*7}}&amp;', "</dd><script>alert(1)</script>"
    path = write_sigmf(tmp_path / os.fsdecode(name.encode() + b"\xff"), [noise(9)], RATE_HZ)
    document = json.loads(path.read_text())
    document["global"]["core:description"] = description
    path.write_text(json.dumps(document))
    page = report(path)
    assert not page.find("script") and not page.find("i")
    assert name in page.find("title")[0]["text"] and description in page.text


def test_only_an_earlier_report_is_replaced(link, tmp_path, capsys):
    report(link, "--count", 10)
    assert "2 events" in report(link).headline
    (notes := tmp_path / "notes.html").write_text("<!DOCTYPE html>\nmine")
    for output in (notes, link, link.with_suffix(".sigmf-data"), tmp_path, tmp_path / "no" / "a"):
        before = output.is_file() and output.read_bytes()
        assert main(["report", str(link), "--output", str(output)]) == 1
        assert "give --output another file" in capsys.readouterr().err
        assert before == (output.is_file() and output.read_bytes())


def test_an_uplink_has_its_labels_boxed(tmp_path):
    path = write_sigmf(tmp_path / "up", [uplink(3, tone=(1, 2), band=(2,))], UPLINK_RATE_HZ, 868e6)
    page = report(path, "--detector", "lrfhss")
    assert page.headline == "Interference found: 1 event"
    assert {"tone", "band"} <= {each["text"].strip() for each in page.find("text", "event")}
    assert "Mean spectrum" in page.text and "cancel" not in page.text
