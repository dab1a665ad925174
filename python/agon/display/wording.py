# SPDX-License-Identifier: GPL-3.0-or-later
"""How the display names an event."""

from typing import Any

Record = dict[str, Any]


def name_of(record: Record) -> str:
    """The kind of interference under a carrier, or the labels of that on an LR-FHSS uplink."""
    name = record.get("kind") or record.get("label") or ", ".join(record.get("labels") or ())
    return name.replace("_", " ")


def carriers_of(event: Record) -> str:
    """Where in a band of several carriers it is; nothing for a lone one."""
    if "carriers" not in event:
        return ""
    numbers = "+".join(map(str, event["carriers"]))
    return f" under carrier {numbers}" if numbers else f" beside carrier {event['carrier']}"


def level_of(record: Record) -> str:
    inr_db = record.get("inr_db")
    return "" if inr_db is None else f"{inr_db:+.1f} dB"


def frequency_unit(largest_hz: float) -> tuple[float, str]:
    return (1e6, "MHz") if largest_hz >= 1e6 else (1e3, "kHz")


def band_of(event: Record) -> tuple[str, str]:
    """Its middle and its width."""
    lower_hz, upper_hz = event["freq_lower_hz"], event["freq_upper_hz"]
    middle_hz, width_hz = (lower_hz + upper_hz) / 2, upper_hz - lower_hz
    scale, unit = frequency_unit(abs(middle_hz))
    width_scale, width_unit = frequency_unit(width_hz)
    middle = f"{round(middle_hz, -2) / scale + 0:.{4 if unit == 'MHz' else 1}f} {unit}"
    return middle, f"{width_hz / width_scale:.3g} {width_unit}"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if 0 < seconds < 0.9995 else f"{seconds:.1f} s"
