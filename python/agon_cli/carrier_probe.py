# SPDX-License-Identifier: GPL-3.0-or-later
"""A quick look for a recording's carriers, whatever the recording's size."""

from collections import Counter
from typing import Any

from agon_dsp import _native
from agon_dsp.recordings import Recording

from .detect_report import Record

_PLACES = 3
_PLACE_SAMPLES = 1 << 23
_CHUNK_SAMPLES = 1 << 17
_ENOUGH_SNAPSHOTS = 8
_LONGEST_SURVEY_SAMPLES = 1 << 27  # two snapshots of the narrowest carrier


def searched_samples(recording: Recording) -> int:
    """How many ``locked_snapshots`` has read when it finds nothing."""
    return min(recording.sample_count, _PLACES * _PLACE_SAMPLES)


def locked_snapshots(recording: Recording, **carrier_choice: Any) -> tuple[int, list[Any]]:
    """Where the canceller first locks, and its first few such snapshots, if there are any.

    It tries the start, the middle and the end.
    """
    spare = recording.sample_count - _PLACE_SAMPLES
    places = [range(recording.sample_count)]
    if recording.sample_count > searched_samples(recording):
        starts = (index * spare // (_PLACES - 1) for index in range(_PLACES))
        places = [range(start, start + _PLACE_SAMPLES) for start in starts]
    for place in places:
        canceller = _native.Canceller(recording.sample_rate_hz, threads=0, **carrier_choice)
        locked: list[Any] = []
        for position in place[::_CHUNK_SAMPLES]:
            samples = recording.read(position, min(_CHUNK_SAMPLES, place.stop - position))
            snapshots = canceller.feed(samples, last=position + len(samples) == place.stop)
            locked += [snapshot for snapshot in snapshots if snapshot.locked]
            if len(locked) >= _ENOUGH_SNAPSHOTS:
                break
        if locked:
            return place.start + locked[0].start, locked
    return 0, []


def band_summary(recording: Recording, position: int, **carrier_choice: Any) -> Record:
    """The detector's summary of a few snapshots of each carrier, from where one locks.

    Its frequencies are offsets from the ``center_hz`` that is added to it.
    """
    from gnuradio import agon

    segment = recording.segment_at(position)
    retunes = (
        each.sample_start
        for each in recording.segments
        if each.sample_start > position
        and (each.center_hz, each.sample_rate_hz) != (segment.center_hz, segment.sample_rate_hz)
    )
    stop = next(retunes, recording.sample_count)
    monitor = _native.Monitor(
        segment.sample_rate_hz, agon.model_path("field"), threads=0, **carrier_choice
    )
    snapshots: Counter[int] = Counter()
    for start in range(position, min(stop, position + _LONGEST_SURVEY_SAMPLES), _CHUNK_SAMPLES):
        records = monitor.feed(recording.read(start, min(_CHUNK_SAMPLES, stop - start)))
        snapshots.update(
            each["carrier"]
            for each in records
            if each["type"] == "snapshot" and each["carrier"] is not None
        )
        if min(snapshots.values(), default=0) >= _ENOUGH_SNAPSHOTS:
            break
    summary: Record = monitor.finish()[-1]
    return summary | {"center_hz": segment.center_hz}
