# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn a file's captures into segments with one consistent account of time and loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from .dataset import Capture

# Stamps written in whole seconds are taken at their word: a larger mismatch is a real pause.
_MAX_ROUNDING_S = Fraction(1, 1000)


class Timestamp(NamedTuple):
    """Seconds in two parts, since one double holds today's Unix time only to 0.2 microseconds."""

    whole_s: int
    fraction_s: float

    @classmethod
    def from_seconds(cls, seconds: Fraction) -> "Timestamp":
        whole_s, fraction_s = divmod(seconds, 1)
        return cls(whole_s, float(fraction_s))


@dataclass(frozen=True)
class Segment:
    """An unbroken run of samples at one tuning, lasting until the next segment."""

    sample_start: int  # 0 is the first sample of the chosen stretch
    center_hz: float | None
    time: Timestamp | None  # Unix time of the first sample
    samples_lost: int  # just before the first sample


def segments_between(
    captures: Sequence[Capture], sample_rate_hz: float, start: int, stop: int
) -> tuple[Segment, ...]:
    """The segments of file samples ``start`` to ``stop``, counted from ``start``."""
    rate_hz = Fraction(sample_rate_hz)
    ends = [capture.sample_start for capture in captures[1:]] + [stop]
    segments: list[Segment] = []
    pending_loss = 0
    for capture, end, (time_s, lost) in zip(captures, ends, _clock(captures, rate_hz), strict=True):
        pending_loss += lost
        first = max(capture.sample_start, start)
        if first >= min(end, stop):
            continue
        time = None
        if time_s is not None and time_s >= 0:
            time = Timestamp.from_seconds(time_s + (first - capture.sample_start) / rate_hz)
        lost = pending_loss if segments else 0
        segments.append(Segment(first - start, capture.center_hz, time, lost))
        pending_loss = 0
    return tuple(segments)


def _clock(captures: Sequence[Capture], rate_hz: Fraction) -> list[tuple[Fraction | None, int]]:
    """Each capture's time, and the samples lost before it.

    Time is counted in samples from the last stamp that counting could not explain. Taking every
    stamp literally would turn its rounding into a loss.
    """
    elapsed_s: list[Fraction] = []
    total_lost = 0
    for capture in captures:
        total_lost += capture.samples_lost
        elapsed_s.append((capture.sample_start + total_lost) / rate_hz)

    stated_origins_s = [
        None if capture.unix_time_s is None else capture.unix_time_s - elapsed
        for capture, elapsed in zip(captures, elapsed_s, strict=True)
    ]
    origin_s = next((stated for stated in stated_origins_s if stated is not None), None)
    if origin_s is None:
        return [(None, capture.samples_lost) for capture in captures]

    clock: list[tuple[Fraction | None, int]] = []
    for capture, elapsed, stated in zip(captures, elapsed_s, stated_origins_s, strict=True):
        lost = capture.samples_lost
        rounding_s = max(min(capture.time_resolution_s, _MAX_ROUNDING_S), 1 / (2 * rate_hz))
        if stated is not None and abs(stated - origin_s) > rounding_s:
            lost = lost or max(0, round((stated - origin_s) * rate_hz))
            origin_s = stated
        clock.append((origin_s + elapsed, lost))
    return clock
