# SPDX-License-Identifier: GPL-3.0-or-later
"""What the report says, and its page."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from agon_dsp.recordings import Recording
from agon_dsp.recordings.sigmf_metadata import load_document_at

from .. import detect_report as wording
from ..detectors import AGON_DEFAULTS
from .figures import Figures
from .findings import TIMELINE_BINS, Findings

_MOST_PLOTTED_EVENTS = 200
_MOST_ROWS = 200  # of notices, and of stretches not judged
# With less judged than this, a page that has no event is not shown as clean.
_NEARLY_ALL = 0.9
_METADATA = {"core:description": "Description", "core:hw": "Hardware", "core:author": "Author"}


class Verdict(NamedTuple):
    style: str
    headline: str


def verdict_of(findings: Findings) -> Verdict:
    summary = findings.summary
    judged, total = summary["samples_judged"], summary["samples_in"]
    if findings.events:
        events = wording.counted(len(findings.events), "event")
        return Verdict("interference", f"Interference found: {events}")
    if not judged:
        return Verdict("unknown", "Nothing could be judged")
    share = wording.share(judged, total)
    if judged < _NEARLY_ALL * total:
        return Verdict("unknown", f"No event, but only {share} could be judged")
    if others := summary.get("unjudged_carriers"):
        signals = wording.counted(len(others), "other signal")
        return Verdict("unknown", f"No event in the {share} that was judged; {signals} not judged")
    if findings.labelled:
        return Verdict("unknown", "No event, but some records have a label")
    if flagged := summary.get("snapshots_flagged"):
        lone = wording.counted(flagged, "lone snapshot")
        return Verdict("clean", f"No event in the {share} that was judged; {lone} flagged")
    return Verdict("clean", f"No interference found in the {share} that was judged")


def render(recording: Recording, findings: Findings, settings: dict[str, Any]) -> str:
    if settings["detector"] == "agon":
        settings = {"detector": "agon", "profile": "none"} | AGON_DEFAULTS | settings
    summary, rate_hz = findings.summary, findings.summary["sample_rate"]
    figures = Figures(recording, findings, settings)
    timeline = figures.timeline()
    plot = figures.of_uplink_event if settings["detector"] == "lrfhss" else figures.of_carrier_event
    ends = [recording.start, *(e["sample_start"] + e["sample_count"] for e in findings.events)]
    plotted = zip(findings.events[:_MOST_PLOTTED_EVENTS], ends, strict=False)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["seconds"] = lambda samples: wording.seconds(samples / rate_hz)
    environment.filters["sentence"] = lambda record: wording.notice_line(record, rate_hz)
    return environment.get_template("page.html.jinja").render(
        name=recording.path.name,
        verdict=verdict_of(findings),
        closing_lines=list(wording.closing_lines(summary)),
        lone_labels=wording.lone_labels([*findings.labelled, summary]),
        strip=_strip(findings),
        timeline=timeline,
        rows=wording.event_rows(findings.events, rate_hz),
        plots=[plot(event, clean_from) for event, clean_from in plotted],
        findings=findings,
        settings=_settings(recording, summary, settings),
        most_rows=_MOST_ROWS,
    )


def _strip(findings: Findings) -> list[tuple[str, float, float]]:
    """Stretches of the timeline as (style, start, width), in shares of it; the last is on top."""
    in_events = np.zeros(TIMELINE_BINS, bool)
    for event in findings.events:
        in_events[findings.bins(event["sample_start"], event["sample_count"])] = True
    verdicts = findings.verdicts
    layers = {
        "clean": verdicts[False],
        "flagged": verdicts[True],
        "unjudged": verdicts[None],
        "interference": in_events,
    }
    return [
        (style, start / TIMELINE_BINS, (stop - start) / TIMELINE_BINS)
        for style, bins in layers.items()
        for start, stop in np.flatnonzero(np.diff(bins, prepend=False, append=False)).reshape(-1, 2)
    ]


def _settings(
    recording: Recording, summary: wording.Record, chosen: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """Two tables. What is None is left out."""
    dataset = recording.dataset
    document = load_document_at(dataset.metadata_path) if dataset.metadata_path else None
    stated = (document or dataset.archived_document or {}).get("global", {})
    centers_hz = list(dict.fromkeys(segment.center_hz for segment in recording.segments))
    time = recording.segments[0].time
    return {
        "Recording": {
            "File": recording.path.name,
            **{label: stated.get(key) for key, label in _METADATA.items()},
            "Format": f"{recording.format}, {dataset.sample_format.name}",
            "Channel": dataset.channel_name or (recording.channel or None),
            "Sample rate": f"{recording.sample_rate_hz:.12g} S/s",
            "Centre": _hertz(centers_hz[0], "unknown: frequencies are offsets from it")
            + (", then retuned" if len(centers_hz) > 1 else ""),
            "LNB oscillator": recording.lnb_lo_hz and _hertz(recording.lnb_lo_hz),
            "Spectrum": "inverted" if recording.invert else None,
            "Start": f"{np.datetime64(time.whole_s, 's')}Z" if time and time.is_date else None,
            "Samples read": f"{recording.sample_count} from {recording.start}",
        },
        "Detection": {
            **{name.replace("_", " ").capitalize(): value for name, value in chosen.items()},
            "Model": summary["model"],
            **{f"Version of {name}": version for name, version in summary["versions"].items()},
        },
    }


def _hertz(value_hz: float | None, unknown: str = "") -> str:
    return unknown if value_hz is None else f"{value_hz / 1e6:.12g} MHz"
