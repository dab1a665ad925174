# SPDX-License-Identifier: GPL-3.0-or-later
"""The LR-FHSS recogniser on a stream: records, gaps and events, in the block and its command."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from gnuradio import agon, blocks

from agon_dsp import _native
from agon_dsp.recordings import write_sigmf
from flowgraphs import run, source_of, tag
from simulated_links import assert_tiles, noise, of_type
from simulated_uplinks import RATE_HZ, RECORD, TONE_HZ, uplink


def engine(rate_hz=RATE_HZ, **settings):
    return _native.Recognizer(rate_hz, agon.model_path("lrfhss"), **settings)


def records_of(samples, **settings):
    recognizer = engine(**settings)
    return recognizer.feed(samples) + recognizer.finish()


def run_block(samples, tags=(), *, chunk=None, prepare=None, **settings):
    def chain(flowgraph):
        recognizer = agon.lrfhss_recognizer(RATE_HZ, **settings)
        if prepare:
            prepare(recognizer)
        flowgraph.connect(source_of(samples, tags), recognizer)
        return recognizer

    return run(chain, blocks.vector_sink_c(), chunk)


def spans(records, *types):
    """In whole records."""
    return [
        (round(each["sample_start"] / RECORD), round(each["sample_count"] / RECORD))
        for each in of_type(records, *types)
    ]


@pytest.mark.parametrize(
    "settings", [{}, {"chunk": 1021, "hold": True}, {"overload": "skip", "hold": True}]
)
def test_the_block_passes_iq_and_gives_the_engines_records(settings):
    samples = uplink(3.1, tone=(1, 2))
    result = run_block(samples, **settings)
    assert np.array(result.sink.data(), np.complex64).tobytes() == samples.tobytes()
    assert result.records == records_of(samples)
    assert result.results == of_type(result.records, "record", "gap")
    assert result.events == of_type(result.records, "event_start", "event", "summary")
    assert_tiles(result.records, len(samples))
    assert [each.get("labels") for each in result.results] == [[], ["tone"], ["tone"], None]
    if settings.get("hold"):
        assert all(
            at == each["sample_start"] for at, each in result.tagged if each in result.results
        )
    assert result.block.status()["samples_judged"] == 3 * RECORD


def test_evidence_and_events_are_placed_in_the_file_and_at_rf():
    samples = uplink(3, tone=(1, 2))
    records = run_block(samples, center_freq=868e6, first_sample=10 * RECORD).records
    (event,) = of_type(records, "event")
    assert spans(records, "event") == [(11, 2)]
    assert (event["labels"], event["inr_db"], event["cir_db"]) == (["tone"], None, None)
    assert event["freq_lower_hz"] < 868e6 + TONE_HZ < event["freq_upper_hz"]
    assert event["freq_upper_hz"] - event["freq_lower_hz"] < 30e3
    record = of_type(records, "record")[1]
    best = max(record["evidence"], key=lambda box: box["probability"])
    assert best["probability"] == record["probabilities"]["tone"] == record["probability"]
    assert 11 * RECORD <= best["sample_start"] <= 12 * RECORD - best["sample_count"]

    documented = set(
        re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/records.md").read_text())
    )
    assert {key for each in (*records, best, records[-1]["channel"]) for key in each} <= documented


def test_a_channel_away_from_the_centre_of_a_wider_band():
    samples = uplink(1, tone=[0], rate_hz=600e3, tone_hz=170e3)
    inside, outside = (
        of_type(records_of(samples, rate_hz=600e3, offset_hz=offset_hz), "record")[0]
        for offset_hz in (150e3, -150e3)
    )
    assert (inside["labels"], outside["labels"]) == (["tone"], [])
    assert any(box["freq_lower_hz"] < 170e3 < box["freq_upper_hz"] for box in inside["evidence"])


def test_one_missing_record_does_not_split_an_event_but_two_do():
    records = records_of(uplink(10, tone=(0, 1, 3, 6, 7)))
    assert spans(records, "event") == [(0, 4), (6, 2)]
    assert [each["id"] for each in of_type(records, "event_start", "event")] == [1, 1, 2, 2]


def test_a_label_that_joins_an_event_is_reported_at_once():
    records = records_of(uplink(6, tone=range(6), band=(3, 4)))
    (event,), (notice,) = of_type(records, "event"), of_type(records, "notice")
    assert (notice["notice"], notice["label"], notice["id"]) == ("label_added", "band", 1)
    assert records.index(notice) < records.index(of_type(records, "record")[4])
    assert event["labels"] == ["tone", "band"]
    assert [round(each["sample_start"] / RECORD) for each in event["evidence"]] == [0, 3]


def test_nan_is_one_gap_and_the_records_around_it_are_judged():
    samples = uplink(3, tone=range(3))
    samples[RECORD + 100_000 : RECORD + 150_000 : 1000] = np.nan
    records = records_of(samples)
    assert_tiles(records, len(samples))
    (gap,) = of_type(records, "gap")
    assert 49_000 < gap["samples_lost"] == gap["sample_count"] < 49_000 + 2 * 16384
    assert ["tone" in each["labels"] for each in of_type(records, "record")] == [True] * 4
    assert len(of_type(records, "event")) == 2


def test_silence_is_not_clean_and_clipping_is_noticed():
    clipped = noise(RECORD).view(np.float32).clip(-2, 2).view(np.complex64)
    silent, notice, loud, summary = records_of(np.concatenate([np.zeros(RECORD), clipped]))
    assert (silent["type"], silent["sample_count"]) == ("gap", RECORD)
    assert silent["reason"].startswith("no signal")
    assert (notice["notice"], loud["interference"]) == ("clipping", False)
    assert summary["samples_judged"] == summary["samples_clipping"] == RECORD


def test_a_skip_keeps_the_event_and_takes_in_what_is_too_short():
    recognizer, samples = engine(), uplink(2, tone=(0, 1))
    records = recognizer.feed(np.concatenate([samples, samples[:20_000]])) + recognizer.skip(5000)
    records += recognizer.feed(samples) + recognizer.finish()
    assert_tiles(records, 4 * RECORD + 25_000)
    assert [gap["sample_count"] for gap in of_type(records, "gap")] == [25_000]
    assert spans(records, "event") == [(0, 4)]


def test_a_rate_that_does_not_cover_the_channel_is_a_gap_until_it_does():
    samples = uplink(3)
    tags = [tag(200_000, "rx_rate", 48e3), tag(500_000, "rx_rate", float(RATE_HZ))]
    result = run_block(samples, tags)
    assert_tiles(result.records, len(samples))
    assert [each["notice"] for each in of_type(result.records, "notice")] == ["channel_not_covered"]
    assert [each["sample_start"] for each in of_type(result.records, "record")] == [
        0,
        500_000,
        500_000 + RECORD,
    ]
    assert result.block.summary()["samples_judged"] == len(samples) - 300_000


def test_the_channel_is_set_and_refused_as_by_the_constructor():
    def narrow(recognizer):
        with pytest.raises(ValueError, match="do not cover"):
            recognizer.set_channel(50e3, 100e3)
        recognizer.set_channel(-40e3, 39062.5)

    samples = uplink(1, tone=[0])
    assert run_block(samples, prepare=narrow).records == records_of(
        samples, offset_hz=-40e3, bandwidth_hz=39062.5
    )


def recognize(*arguments):
    return subprocess.run(["agon", "recognize", *arguments], capture_output=True, text=True)


def test_the_command_prints_writes_and_annotates(tmp_path):
    path = write_sigmf(tmp_path / "uplink", [uplink(3.1, tone=(1, 2))], RATE_HZ, center_hz=868e6)
    result = recognize(path, "--jsonl", tmp_path / "out.jsonl", "--annotate")
    assert (result.returncode, result.stderr) == (0, "")
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert spans(records, "event") == [(1, 2)]
    assert re.search(r" tone +868\.\d+ MHz +868\.\d+ MHz", result.stdout.splitlines()[1])
    for words in ("Judged 96.8%", "less than half a second", "1 event; 2 records flagged"):
        assert words in result.stdout
    assert "too unsure" not in result.stdout
    (annotation,) = json.loads(path.read_text())["annotations"]
    assert annotation["core:label"] == "tone"

    assert "Nothing could be judged" in recognize(path, "--count", "50k").stdout
    for arguments, complaint in (
        (["--offset", "50k"], "do not cover"),
        (["--model", "field"], "model"),
    ):
        refused = recognize(path, *arguments)
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert complaint in refused.stderr


def test_an_unsure_label_needs_two_records_and_a_sure_one_does_not(tmp_path):
    model = onnx.load(agon.model_path("lrfhss"))
    (entry,) = [each for each in model.metadata_props if "thresholds" in each.value]
    entry.value = json.dumps(json.loads(entry.value) | {"thresholds": [0] + [1] * 6})
    onnx.save(model, tmp_path / "eager.onnx")  # sees a tone in every record
    path = write_sigmf(tmp_path / "noise", [uplink(2)], RATE_HZ)
    one, two = (
        recognize(path, "--model", tmp_path / "eager.onnx", "--count", str(count)).stdout
        for count in (RECORD, 2 * RECORD)
    )
    assert "0 events; 1 record flagged" in one and "tone in one record only" in one
    assert "1 event; 2 records flagged" in two and "one record only" not in two

    records = records_of(uplink(1, tone=[0], band=[0]))
    assert of_type(records, "record")[0]["probability"] >= 0.99
    assert spans(records, "event") == [(0, 1)]


def test_a_real_frame_shorter_than_a_record_is_one_record(test_data):
    result = recognize(test_data / "recordings/lrfhss_39khz.wav", "--jsonl", "-")
    record, summary = map(json.loads, result.stdout.splitlines())
    assert (record["type"], record["sample_count"]) == ("record", summary["samples_in"])
