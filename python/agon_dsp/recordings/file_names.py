# SPDX-License-Identifier: GPL-3.0-or-later
"""The rate, centre and time that recording programs put in their file names."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timezone
from fractions import Fraction
from pathlib import Path

from .dataset import Capture

_COMPACT_TIME = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)_(?P<hour>\d\d)(?P<minute>\d\d)"
_DASHED_CLOCK = r"(?P<hour>\d\d)-(?P<minute>\d\d)-(?P<second>\d\d)"
_CENTER = r"(?P<center>\d+)(?P<kilo>k)?Hz"

_PATTERNS = {
    "gqrx": rf"gqrx_{_COMPACT_TIME}(?P<second>\d\d)_(?P<center>\d+)_(?P<rate>\d+)_fc",
    "SDR#": rf"(?:SDRSharp|HDSDR)_{_COMPACT_TIME}(?P<second>\d\d)(?P<utc>Z)?_{_CENTER}",
    "SDR++": (
        rf"(?:baseband|(?P<audio>audio))_{_CENTER}_{_DASHED_CLOCK}"
        r"_(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d{4})"
    ),
    "SatDump": (
        rf"(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d)_{_DASHED_CLOCK}"
        rf"(?:[-._](?P<millisecond>\d{{3}}))?_(?P<rate>\d+)SPS_{_CENTER}"
    ),
}
_ALWAYS_UTC = ("gqrx", "SatDump")


@dataclass(frozen=True)
class NameFacts:
    """What a name tells; the defaults stand for a name that tells nothing."""

    program: str | None = None
    sample_rate_hz: float | None = None
    capture: Capture = field(default_factory=Capture)
    is_audio: bool = False


def facts_from_name(path: Path) -> NameFacts:
    """Read a recorder's default name, also with a user's own words before or after it."""
    for program, pattern in _PATTERNS.items():
        if match := re.search(pattern, path.name, re.IGNORECASE):
            fields = match.groupdict()
            center_hz = float(fields["center"]) * (1000 if fields.get("kilo") else 1)
            is_utc = program in _ALWAYS_UTC or bool(fields.get("utc"))
            # These programs write 0 Hz when their source has no tuner.
            capture = Capture(center_hz=center_hz or None, unix_time_s=_unix_time_s(fields, is_utc))
            rate_hz = float(fields["rate"]) if "rate" in fields else None
            return NameFacts(program, rate_hz, capture, bool(fields.get("audio")))
    return NameFacts()


def _unix_time_s(fields: dict[str, str], is_utc: bool) -> Fraction | None:
    year, month, day, hour, minute, second = (
        int(fields[name]) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    zone = timezone.utc if is_utc else None
    try:
        whole_s = datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp()
    except ValueError:
        return None
    return int(whole_s) + Fraction(int(fields.get("millisecond") or 0), 1000)
