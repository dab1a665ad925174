# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon calibrate`: learn a station's profile from a clean recording."""

import argparse
import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from agon_dsp import _native
from agon_dsp.recordings import Recording
from agon_dsp.recordings.runs import unbroken_runs
from agon_lab.training.files import open_atomically

from .options import add_carrier_arguments, add_recording_arguments, recording_from

_CHUNK_SAMPLES = 1 << 20
_LARGEST_PROFILE_BYTES = 1 << 20
_GAIN_BY_SNAPSHOTS = {
    64: "let thresholds hold the false alarm rate, instead of erring towards quiet",
    200: "give full sensitivity in each snapshot",
    1000: "let weaker, lasting interference add up over many snapshots",
}
_NAME_BY_KIND = {
    "carrier": "another carrier",
    "tone": "a tone",
    "sweep": "a sweep",
    "pulsed": "pulsed interference",
    "wideband": "wideband interference",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="FILE", help="the profile to write (JSON)")
    add(
        "--fixed-gain",
        action="store_true",
        help="declare that the receiver has no AGC, so that a raised noise floor is interference",
    )
    add(
        "--model",
        default="field",
        metavar="NAME_OR_FILE",
        help="checks that the recording is clean; the profile does not depend on it "
        "(default: %(default)s)",
    )
    add_carrier_arguments(parser)
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    recording = recording_from(arguments)
    _check_replaceable(arguments.output)
    _check_one_tuning(recording)

    for accept_uncancellable in (False, True):
        study = _Study(recording, arguments, accept_uncancellable)
        study.read()
        if len(study.calibration):
            break
    else:
        raise ValueError(
            f"no carrier to learn a profile from was found in {recording.sample_count} samples; "
            "check --rate and --format, record for longer, or give --offset and --symbol-rate"
        )
    profile = study.calibration.finish(recording.start)
    text = profile.to_json()
    with open_atomically(arguments.output.resolve()) as file:
        file.write(text.encode())
    print(*_report(json.loads(text)["carriers"][0], study, arguments.output), sep="\n")


class _Study:
    """One reading of the recording, which gathers snapshots and refuses evident interference."""

    def __init__(
        self, recording: Recording, arguments: argparse.Namespace, accept_uncancellable: bool
    ) -> None:
        from gnuradio import agon

        self.recording = recording
        self.calibration = _native.Calibration(
            recording.sample_rate_hz,
            snapshot_symbols=arguments.snapshot_symbols,
            fixed_gain=arguments.fixed_gain,
        )
        self.cnrs_db: list[float] = []
        self.snapshot_samples = 0
        self.end = 0  # of the last snapshot taken
        self._model_path = agon.model_path(arguments.model)
        self._carrier_choice = {
            "snapshot_symbols": arguments.snapshot_symbols,
            "offset_hz": arguments.offset,
            "symbol_rate_hz": arguments.symbol_rate,
        }
        self._canceller = _native.Canceller(
            recording.sample_rate_hz,
            accept_uncancellable=accept_uncancellable,
            **self._carrier_choice,
        )

    @property
    def is_full(self) -> bool:
        return bool(len(self.calibration) >= _native.MOST_PROFILE_SNAPSHOTS)

    def read(self) -> None:
        for run in unbroken_runs(self.recording):
            monitor = _native.Monitor(
                self.recording.sample_rate_hz, self._model_path, **self._carrier_choice
            )
            for position in run[::_CHUNK_SAMPLES]:
                samples = self.recording.read(position, min(_CHUNK_SAMPLES, run.stop - position))
                self._take(self._canceller.feed(samples, last=position + len(samples) == run.stop))
                self._refuse_events(monitor.feed(samples), run.start)
                if self.is_full:
                    break
            self._refuse_events(monitor.finish(), run.start)
            if self.is_full:
                return

    def _take(self, snapshots: Iterable[Any]) -> None:
        for snapshot in snapshots:
            # The wait for a carrier must not use up the profile's snapshots.
            if self.is_full or not (snapshot.measured or len(self.calibration)):
                continue
            self.calibration.add(snapshot)
            self.end = snapshot.start + snapshot.count
            if snapshot.measured:
                self.snapshot_samples = snapshot.count
            if snapshot.locked:
                self.cnrs_db.append(snapshot.cnr_db)

    def _refuse_events(self, records: Iterable[dict[str, Any]], run_start: int) -> None:
        for event in (record for record in records if record["type"] == "event"):
            position = run_start + event["sample_start"]
            if self.is_full and position >= self.end:
                return
            first = self.recording.start + position
            last = first + event["sample_count"]
            rate_hz = self.recording.sample_rate_hz
            level = "" if event["inr_db"] is None else f" at INR {event['inr_db']:+.1f} dB"
            raise ValueError(
                f"cannot calibrate: there is {_NAME_BY_KIND[event['kind']]}{level} from sample "
                f"{first} to {last} ({first / rate_hz:.6g} to {last / rate_hz:.6g} s); "
                "choose a clean stretch with --start and --count"
            )


def _check_replaceable(path: Path) -> None:
    if not path.resolve().parent.is_dir():
        raise ValueError(f"{path}: its folder does not exist")
    if path.exists() and not _is_profile(path):
        raise ValueError(f"{path} exists and is not a profile, so it will not be replaced")


def _is_profile(path: Path) -> bool:
    """Of any version: one that this release cannot load is the likeliest to need replacing."""
    if not path.is_file() or path.stat().st_size > _LARGEST_PROFILE_BYTES:
        return False
    try:
        document = json.loads(path.read_bytes())
    except ValueError:
        return False
    return isinstance(document, dict) and document.get("format") == "agon-profile"


def _check_one_tuning(recording: Recording) -> None:
    for segment in recording.segments:
        if segment.sample_rate_hz != recording.sample_rate_hz:
            raise ValueError(
                "cannot calibrate: the sample rate changes at sample "
                f"{recording.start + segment.sample_start}; "
                "choose one side with --start and --count"
            )
    tuned = [segment for segment in recording.segments if segment.center_hz is not None]
    for earlier, later in pairwise(tuned):
        if later.center_hz != earlier.center_hz:
            raise ValueError(
                f"cannot calibrate: the receiver is retuned from {earlier.center_hz:.12g} to "
                f"{later.center_hz:.12g} Hz at sample {recording.start + later.sample_start}; "
                "choose one side with --start and --count"
            )


def _report(carrier: dict[str, Any], study: _Study, path: Path) -> Iterator[str]:
    snapshot_s = study.snapshot_samples / study.recording.sample_rate_hz
    snapshots = carrier["snapshots"]
    yield f"Wrote {path}, from {snapshots} snapshots ({snapshots * snapshot_s:.3g} s)."
    offset = f"offset {carrier['offset_hz']:+.0f} Hz"
    if carrier["modulation"]:
        yield (
            f"Carrier: {carrier['modulation']}, {carrier['symbol_rate']:.0f} Bd, "
            f"roll-off {carrier['rolloff']:.2f}, {offset}, C/N {fmean(study.cnrs_db):.1f} dB."
        )
    else:
        width_hz = carrier["symbol_rate"] * (1 + carrier["rolloff"])
        yield f"Carrier: {width_hz:.0f} Hz wide, {offset}."
        yield (
            "It never locked, so it cannot be cancelled: only its raw spectrum will be watched. "
            "That is expected of OFDM or FSK. A PSK or APSK carrier is too noisy or is being "
            "interfered with now, and this profile would hide that: do not use it."
        )
    if study.is_full:
        yield (
            f"Stopped reading at sample {study.recording.start + study.end}: "
            f"a profile takes at most {_native.MOST_PROFILE_SNAPSHOTS} snapshots."
        )
    for wanted, gain in _GAIN_BY_SNAPSHOTS.items():
        if snapshots < wanted:
            yield f"{wanted} snapshots ({wanted * snapshot_s:.3g} s) would {gain}."
