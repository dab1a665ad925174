# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon detect`: run a detector's block over a recording."""

import argparse
import errno
import json
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import detectors, options
from .detect_report import Record, describe
from .playback import play

if TYPE_CHECKING:
    from agon_dsp.recordings import Recording

_STANDARD_OUTPUT = "-"


def add_arguments(parser: argparse.ArgumentParser, detector: str = "agon") -> None:
    parser.epilog = (
        "Positions count samples from the start of the file, also with --start. "
        "The exit status is 0 whenever the job ran, whatever it found."
    )
    options.add_recording_arguments(parser)
    detectors.add_arguments(parser, detector)
    add = parser.add_argument_group("output").add_argument
    add(
        "--jsonl",
        metavar="FILE",
        help="write every record as JSON Lines; - sends them to standard output, with no table",
    )
    add("--annotate", action="store_true", help="write events into the recording's SigMF metadata")
    if detector == "agon":
        add(
            "--residual",
            type=Path,
            metavar="FILE",
            help="write what cancelling leaves of each carrier, as a new SigMF recording",
        )


def run(arguments: argparse.Namespace) -> None:
    recording = options.recording_from(arguments)
    if arguments.jsonl not in (None, _STANDARD_OUTPUT):
        _refuse_to_overwrite_inputs(arguments, recording)
    if residual_path := getattr(arguments, "residual", None):
        from . import residual

        residual.check_writable(residual_path, recording)
    records, interrupted = _detect(arguments, recording)

    prints_records = arguments.jsonl == _STANDARD_OUTPUT
    if not prints_records:
        print(describe(records))
    if interrupted:
        # Annotating would erase earlier findings in the stretch that was not reached.
        unwritten = "; no annotations were written" if arguments.annotate else ""
        print(f"agon: interrupted: results cover only what was read{unwritten}", file=sys.stderr)
        raise KeyboardInterrupt
    aside = sys.stderr if prints_records else sys.stdout
    if residual_path:
        symbols = arguments.snapshot_symbols
        for line in residual.write_all(residual_path, recording, records[-1], symbols):
            print(line, file=aside)
    if arguments.annotate:
        from agon_dsp.recordings import annotate

        events = [record for record in records if record["type"] == "event"]
        path = annotate(recording, events, arguments.detector, arguments.offset)
        print(f"Annotations are in {path}.", file=aside)


def _refuse_to_overwrite_inputs(arguments: argparse.Namespace, recording: "Recording") -> None:
    from agon_dsp.recordings.sigmf_metadata import DATA_SUFFIX, META_SUFFIX

    output = Path(arguments.jsonl)
    inputs = {
        "the recording": recording.dataset.path,
        "the recording's metadata": recording.dataset.metadata_path,
        "the profile": getattr(arguments, "profile", None),
        "the model": arguments.model,
    }
    for role, path in inputs.items():
        if path and output.exists() and os.path.exists(path) and output.samefile(path):
            raise ValueError(f"{output} is {role}; give --jsonl another file")
    # Even a new file of such a name would later be taken for part of a recording.
    if output.suffix.lower() in (DATA_SUFFIX, META_SUFFIX):
        raise ValueError(f"{output} is named like a SigMF recording; give --jsonl another file")


def _detect(arguments: argparse.Namespace, recording: "Recording") -> tuple[list[Record], bool]:
    """Every record but those of snapshots, and whether the user cut the run short."""
    from gnuradio import agon

    # A stream sink loses nothing, and keeps the snapshots out of Python.
    with tempfile.NamedTemporaryFile("r", encoding="utf-8", suffix=".jsonl") as findings:
        sinks = [agon.event_sink(findings.name)]
        if arguments.jsonl is not None:
            sinks.append(agon.event_sink(arguments.jsonl, snapshots=True))
        monitor, interrupted = run_detector(arguments, recording, sinks)
        return [json.loads(line) for line in findings] or [monitor.summary()], interrupted


def run_detector(
    arguments: argparse.Namespace, recording: "Recording", sinks: list[Any]
) -> tuple[Any, bool]:
    """Return the detector's block, and whether the user cut the run short."""
    return run_block(recording, detectors.settings_from(arguments), sinks, play)


def run_block(
    recording: "Recording",
    settings: dict[str, Any],
    sinks: list[Any],
    player: Callable[[Any, Any], bool],
) -> tuple[Any, bool]:
    """The same, given ``make_block``'s keywords and what stands for ``play``."""
    from gnuradio import agon, gr

    source = agon.recording_source(recording)
    monitor = detectors.make_block(
        recording.sample_rate_hz, first_sample=recording.start, **settings
    )
    flowgraph = gr.top_block()
    flowgraph.connect(source, monitor)
    for sink in sinks:
        flowgraph.connect(monitor, sink)
    # A failure is reported once, by the command.
    logging.getLogger(type(source).__module__).disabled = True
    for block in (monitor, *sinks):
        block.set_print_error(False)

    interrupted = player(flowgraph, source)
    _raise_first_error(source, monitor, *sinks)
    return monitor, interrupted


def _raise_first_error(*blocks: Any) -> None:
    for error in (str(block.error) for block in blocks if block.error):
        is_unread = error.endswith(os.strerror(errno.EPIPE))
        raise BrokenPipeError if is_unread else RuntimeError(error)
