# SPDX-License-Identifier: GPL-3.0-or-later
"""What a worker does: plan how to cut a recording, and examine one piece of it."""

import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from typing import Any

from agon_dsp.recordings import Recording, open_recording
from agon_lab.lrfhss import RECORD_S

from ..carrier_probe import band_summary, locked_snapshots
from ..detect import run_block
from ..detect_report import Record

_UNLOCKED_SNAPSHOT_SAMPLES = 16384


@dataclass(frozen=True)
class Job:
    """One recording, and all that a worker needs to open and examine it."""

    path: str
    reading: dict[str, Any]  # keywords of open_recording
    settings: dict[str, Any]  # keywords of make_block
    start: int
    stop: int

    def open(self, start: int, stop: int) -> Recording:
        return open_recording(self.path, **dict(self.reading, start=start, count=stop - start))


def decision_samples(job: Job) -> int:
    """The length of a snapshot or an LR-FHSS record, so that cuts can fall between them.

    For several carriers it is the whole recording: pieces would not number them alike.
    """
    recording = job.open(job.start, job.stop)
    if job.settings["detector"] == "lrfhss":
        return round(RECORD_S * recording.sample_rate_hz)
    names = {"offset": "offset_hz", "symbol_rate": "symbol_rate_hz"}
    names["snapshot_symbols"] = "snapshot_symbols"
    choice = {names[name]: value for name, value in job.settings.items() if name in names}
    position, snapshots = locked_snapshots(recording, **choice)
    if not snapshots:
        return _UNLOCKED_SNAPSHOT_SAMPLES
    has_several = len(band_summary(recording, position, **choice)["carriers"]) > 1
    return recording.sample_count if has_several else int(snapshots[0].count)


def examine(job: Job, start: int, stop: int, overlap: int) -> Record:
    """The findings from ``start`` to ``stop``, having read ``overlap`` more on each side.

    ``seams`` holds the detector's state at those two samples, for the neighbours to be held to.
    """
    from gnuradio import agon

    recording = job.open(max(job.start, start - overlap), min(job.stop, stop + overlap))
    piece: Record = {
        "records": [],
        "several": False,
        "judged": 0,
        "flagged": 0,
        "not_judged": Counter(),
    }
    piece["seams"] = [{"in_event": False, "judged": False, "symbol_rate": None} for _ in range(2)]
    with tempfile.NamedTemporaryFile("r", encoding="utf-8", suffix=".jsonl") as lines:
        sinks = [agon.event_sink(lines.name, snapshots=True)]
        block, _ = run_block(recording, job.settings, sinks, lambda graph, _: bool(graph.run()))
        piece["summary"] = block.summary()
        for line in lines:
            if (record := json.loads(line))["type"] not in ("summary", "event_start"):
                _take(piece, record, start, stop)
    return piece


def _take(piece: Record, record: Record, start: int, stop: int) -> None:
    kind, first = record["type"], record["sample_start"]
    end = first + record["sample_count"]
    inside = max(0, min(end, stop) - max(first, start))
    begins_inside = start <= first < stop
    piece["several"] |= bool(record.get("carrier"))
    is_decision = kind in ("snapshot", "record")
    is_judged = is_decision and record["interference"] is not None

    for seam, position in zip(piece["seams"], (start, stop), strict=True):
        if first <= position < end and kind == "event":
            seam["in_event"] = True
        elif first <= position < end and is_judged:
            seam |= {"judged": True, "symbol_rate": record.get("symbol_rate")}
    if is_judged:
        piece["judged"] += inside
        piece["flagged"] += begins_inside and record["interference"]
    elif inside and (is_decision or kind == "gap"):
        piece["not_judged"][record["reason"]] += inside
    if (inside and kind == "event") or (begins_inside and not is_decision):
        piece["records"].append(record)
