# SPDX-License-Identifier: GPL-3.0-or-later
"""A quick look for a recording's carrier, whatever the recording's size."""

from typing import Any

from agon_dsp import _native
from agon_dsp.recordings import Recording

_PLACES = 3
_PLACE_SAMPLES = 1 << 23
_CHUNK_SAMPLES = 1 << 17
_ENOUGH_SNAPSHOTS = 8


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
