# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn a file's captures into segments with one consistent account of time and loss."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from .dataset import Capture

# Stamps written in whole seconds are taken at their word: a larger mismatch is a real pause.
_MAX_ROUNDING_S = Fraction(1, 1000)

# A radio's clock that was never set counts from about zero, and is no date.
EARLIEST_DATE_S = 315_532_800  # 1980


class Timestamp(NamedTuple):
    """Seconds in two parts, since one double holds today's Unix time only to 0.2 microseconds."""

    whole_s: int
    fraction_s: float

    @property
    def is_date(self) -> bool:
        return self.whole_s >= EARLIEST_DATE_S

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
    sample_rate_hz: float = field(default=0.0, compare=False)  # changes only in File Meta


def segments_between(
    captures: Sequence[Capture], rates_hz: Sequence[float], start: int, stop: int
) -> tuple[Segment, ...]:
    """The segments of file samples ``start`` to ``stop``, counted from ``start``.

    ``rates_hz`` has each capture's rate, and the result each segment's.
    """
    ends = [capture.sample_start for capture in captures[1:]] + [stop]
    segments: list[Segment] = []
    pending_loss = 0
    clock = _clock(captures, [Fraction(rate_hz) for rate_hz in rates_hz])
    for capture, end, rate_hz, (time_s, lost) in zip(captures, ends, rates_hz, clock, strict=True):
        pending_loss += lost
        first = max(capture.sample_start, start)
        if first >= min(end, stop):
            continue
        time = None
        if time_s is not None and time_s >= 0:
            skipped_s = (first - capture.sample_start) / Fraction(rate_hz)
            time = Timestamp.from_seconds(time_s + skipped_s)
        lost = pending_loss if segments else 0
        segments.append(Segment(first - start, capture.center_hz, time, lost, rate_hz))
        pending_loss = 0
    return tuple(segments)


def _clock(
    captures: Sequence[Capture], rates_hz: Sequence[Fraction]
) -> list[tuple[Fraction | None, int]]:
    """Each capture's time, and the samples lost before it.

    Time is counted in samples from the last stamp that counting could not explain. Taking every
    stamp literally would turn its rounding into a loss.
    """
    elapsed_s = [Fraction(0)]
    for (earlier, capture), rate_hz in zip(pairwise(captures), rates_hz, strict=False):
        passed = capture.sample_start - earlier.sample_start + capture.samples_lost
        elapsed_s.append(elapsed_s[-1] + passed / rate_hz)

    stated_origins_s = [
        None if capture.unix_time_s is None else capture.unix_time_s - elapsed
        for capture, elapsed in zip(captures, elapsed_s, strict=True)
    ]
    origin_s = next((stated for stated in stated_origins_s if stated is not None), None)
    if origin_s is None:
        return [(None, capture.samples_lost) for capture in captures]

    clock: list[tuple[Fraction | None, int]] = []
    for capture, rate_hz, elapsed, stated in zip(
        captures, rates_hz, elapsed_s, stated_origins_s, strict=True
    ):
        lost = capture.samples_lost
        rounding_s = max(min(capture.time_resolution_s, _MAX_ROUNDING_S), 1 / (2 * rate_hz))
        if stated is not None and abs(stated - origin_s) > rounding_s:
            lost = lost or max(0, round((stated - origin_s) * rate_hz))
            origin_s = stated
        clock.append((origin_s + elapsed, lost))
    return clock
