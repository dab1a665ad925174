# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon info`: say what a recording holds."""

import argparse
import json
from bisect import bisect_right
from fractions import Fraction
from itertools import pairwise
from statistics import median, mode
from typing import Any

from agon_dsp.recordings import Recording
from agon_dsp.recordings.sigmf_metadata import format_time
from agon_dsp.recordings.timeline import EARLIEST_DATE_S

from . import options
from .carrier_probe import locked_snapshots, searched_samples
from .detect_report import Record, describe_carrier

# The default, then the shortest, which a brief recording of a slow carrier may still fill.
_SNAPSHOT_SYMBOLS = (6554, 819)
_BRIEF_SAMPLES = 1 << 23


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It looks only for the strongest PSK or APSK carrier; there may be others."
    options.add_recording_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    recording = options.recording_from(arguments)
    facts = _facts(recording)
    print(json.dumps(facts) if arguments.json else _for_people(facts, recording))


def _facts(recording: Recording) -> Record:
    segments, time = recording.segments, recording.segments[0].time
    is_dated = time is not None and time.whole_s >= EARLIEST_DATE_S
    return {
        "format": recording.format,
        "datatype": recording.dataset.sample_format.name,
        "channels": recording.dataset.channel_count,
        "channel": recording.dataset.channel_name or recording.channel,
        "sample_rate": recording.sample_rate_hz,
        "sample_count": recording.sample_count,
        "center_frequency": recording.center_hz,
        "time": format_time(sum(map(Fraction, time), Fraction())) if time and is_dated else None,
        "samples_lost": sum(segment.samples_lost for segment in segments),
        "retunes": sum(
            (one.center_hz, one.sample_rate_hz) != (other.center_hz, other.sample_rate_hz)
            for one, other in pairwise(segments)
        ),
        "carriers": _strongest_carrier(recording),
        "carriers_complete": False,
    }


def _strongest_carrier(recording: Recording) -> list[Record]:
    for symbols in _SNAPSHOT_SYMBOLS[: 1 + (recording.sample_count <= _BRIEF_SAMPLES)]:
        position, snapshots = locked_snapshots(recording, snapshot_symbols=symbols)
        if snapshots:
            return [_carrier(recording, position, snapshots)]
    return []


def _carrier(recording: Recording, position: int, snapshots: list[Any]) -> Record:
    def typical(name: str) -> float:
        return float(median(getattr(snapshot, name) for snapshot in snapshots))

    index = bisect_right(recording.segments, position, key=lambda s: s.sample_start)
    segment = recording.segments[index - 1]
    symbol_rate_hz = typical("symbol_rate") * segment.sample_rate_hz
    offset_hz = typical("center") * segment.sample_rate_hz
    return {
        "carrier": 0,
        "center_hz": (segment.center_hz or 0) + offset_hz,
        "offset_hz": offset_hz,
        "bandwidth_hz": symbol_rate_hz * (1 + typical("rolloff")),
        "modulation": mode(snapshot.modulation for snapshot in snapshots),
        "symbol_rate": symbol_rate_hz,
        "rolloff": round(typical("rolloff"), 2),
        "cnr_db": round(typical("cnr_db"), 2),
    }


def _for_people(facts: Record, recording: Recording) -> str:
    rate_hz, count, center_hz = facts["sample_rate"], facts["sample_count"], recording.center_hz
    searched = searched_samples(recording)
    where = "" if searched == count else f" in {searched:,} samples from the start, middle and end"
    carrier = f"no PSK or APSK carrier was found{where}"
    for found in facts["carriers"]:
        carrier = f"{describe_carrier(found, rate_hz)} (the strongest; there may be others)"
    has_choice = recording.dataset.channel_name or facts["channels"] > 1
    rows = {
        "format": f"{facts['format']}, {facts['datatype']}",
        "channel": repr(facts["channel"]) if has_choice else None,
        "sample rate": f"{rate_hz:,.12g} S/s",
        "length": f"{count:,} samples, {count / rate_hz:.6g} s",
        "centre": "unknown" if center_hz is None else f"{center_hz:,.13g} Hz",
        "time": facts["time"] or "unknown",
        "samples lost": facts["samples_lost"],
        "retunes": facts["retunes"],
        "carrier": carrier,
    }
    return "\n".join(f"{name:14}{value}" for name, value in rows.items() if value)
