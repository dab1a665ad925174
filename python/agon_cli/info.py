# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon info`: say what a recording holds."""

import argparse
import json
from fractions import Fraction
from itertools import pairwise

from agon_dsp.recordings import Recording
from agon_dsp.recordings.sigmf_metadata import format_time

from . import options
from .carrier_probe import band_summary, locked_snapshots, searched_samples
from .detect_report import Record, describe_carrier, describe_unjudged

# The default, then the shortest, which a brief recording of a slow carrier may still fill.
_SNAPSHOT_SYMBOLS = (6554, 819)
_BRIEF_SAMPLES = 1 << 23
_CARRIER_FIELDS = (
    "carrier",
    "center_hz",
    "bandwidth_hz",
    "modulation",
    "symbol_rate",
    "rolloff",
    "cnr_db",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It lists the carriers that are on where the first one locks."
    options.add_recording_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    recording = options.recording_from(arguments)
    facts = _facts(recording)
    print(json.dumps(facts) if arguments.json else _for_people(facts, recording))


def _facts(recording: Recording) -> Record:
    segments, time = recording.segments, recording.segments[0].time
    return {
        "format": recording.format,
        "datatype": recording.dataset.sample_format.name,
        "channels": recording.dataset.channel_count,
        "channel": recording.dataset.channel_name or recording.channel,
        "sample_rate": recording.sample_rate_hz,
        "sample_count": recording.sample_count,
        "center_frequency": recording.center_hz,
        "time": format_time(sum(map(Fraction, time), Fraction()))
        if time and time.is_date
        else None,
        "samples_lost": sum(segment.samples_lost for segment in segments),
        "retunes": sum(
            (one.center_hz, one.sample_rate_hz) != (other.center_hz, other.sample_rate_hz)
            for one, other in pairwise(segments)
        ),
        **_carriers(recording),
        "carriers_complete": False,
    }


def _carriers(recording: Recording) -> Record:
    for symbols in _SNAPSHOT_SYMBOLS[: 1 + (recording.sample_count <= _BRIEF_SAMPLES)]:
        position, snapshots = locked_snapshots(recording, snapshot_symbols=symbols)
        if snapshots:
            break
    else:
        return {"carriers": [], "unjudged_carriers": []}
    summary = band_summary(recording, position, snapshot_symbols=symbols)

    def placed(found: Record) -> Record:
        offset_hz = found["center_hz"]
        return found | {
            "center_hz": (summary["center_hz"] or 0) + offset_hz,
            "offset_hz": offset_hz,
        }

    return {
        "carriers": [
            placed({name: each[name] for name in _CARRIER_FIELDS}) for each in summary["carriers"]
        ],
        "unjudged_carriers": [placed(each) for each in summary["unjudged_carriers"]],
    }


def _for_people(facts: Record, recording: Recording) -> str:
    rate_hz, count, center_hz = facts["sample_rate"], facts["sample_count"], recording.center_hz
    searched = searched_samples(recording)
    where = "" if searched == count else f" in {searched:,} samples from the start, middle and end"
    carriers = {
        f"carrier {each['carrier']}": (
            f"{describe_carrier(each, rate_hz)}, roll-off {each['rolloff']:.2f}"
        )
        for each in facts["carriers"]
    }
    others = [describe_unjudged(each, rate_hz) for each in facts["unjudged_carriers"]]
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
        **(carriers or {"carrier": f"no PSK or APSK carrier was found{where}"}),
        "not judged": f"\n{'':14}".join(others),
    }
    return "\n".join(f"{name:14}{value}" for name, value in rows.items() if value)
