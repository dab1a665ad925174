# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading orbital elements: TLE files, and OMM as JSON, CSV, XML or KVN."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from math import isfinite, radians, tau
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sgp4.api import WGS72, Satrec
from sgp4.io import compute_checksum

from .scenario import utc_time

SUFFIXES = (".tle", ".3le", ".2le", ".txt", ".json", ".csv", ".xml", ".kvn", ".omm")
_SGP4_EPOCH = datetime(1949, 12, 31, tzinfo=timezone.utc)
_SGP4_EPOCH_JULIAN = 2433281.5
_TLE_LINE = re.compile(r"[12] +[0-9A-Z]\d{0,4}[A-Z]? .{30}")
# The columns of the decimal points. A line that has lost a space keeps its checksum.
_TLE_POINTS = {"1": (23, 34), "2": (11, 20, 37, 46, 54)}


@dataclass(frozen=True)
class Satellite:
    name: str
    number: int
    orbit: Satrec

    @property
    def epoch(self) -> datetime:
        days = self.orbit.jdsatepoch - _SGP4_EPOCH_JULIAN + self.orbit.jdsatepochF
        return _SGP4_EPOCH + timedelta(days)


def mean_orbit(
    epoch: datetime,
    turns_per_day: float,
    eccentricity: float,
    inclination_deg: float,
    node_deg: float,
    perigee_deg: float,
    anomaly_deg: float,
    drag: float = 0,
) -> Satrec:
    orbit = Satrec()
    orbit.sgp4init(
        WGS72, "i", 0, (epoch - _SGP4_EPOCH) / timedelta(1), drag, 0, 0, eccentricity,
        radians(perigee_deg), radians(inclination_deg), radians(anomaly_deg),
        turns_per_day * tau / 1440, radians(node_deg),
    )  # fmt: skip
    return orbit


def read_catalogue(path: Path) -> list[Satellite]:
    """Objects that have no name take the file's."""
    try:
        text = path.read_text("utf-8-sig")
        if "MEAN_MOTION" in text.upper():
            records = enumerate(_omm_records(text.strip()), 1)
            satellites = [_from_omm(record, index, path.stem) for index, record in records]
        else:
            satellites = list(_from_tle(text, path.stem))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
    except (ValueError, ElementTree.ParseError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    if not satellites:
        raise ValueError(f"{path} holds no TLE, and no OMM in JSON, CSV, XML or KVN")
    return satellites


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()


def _from_tle(text: str, default_name: str) -> Iterator[Satellite]:
    name, first = default_name, ""
    for line_number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        is_elements = bool(_TLE_LINE.match(line))
        if bool(first) != (is_elements and line[0] == "2"):
            raise ValueError(f"line {line_number}: a TLE's line 1 must be followed by its line 2")
        if not is_elements:
            name = line.removeprefix("0 ")
            continue
        if len(line) < 68 or any(line[column] != "." for column in _TLE_POINTS[line[0]]):
            raise ValueError(f"line {line_number} is cut short, or out of a TLE's fixed columns")
        if line[68:69] not in ("", str(compute_checksum(line))):
            raise ValueError(f"line {line_number} does not match its checksum")
        if not first:
            first = line
            continue
        if first[2:7] != line[2:7]:
            raise ValueError(f"line {line_number} is of another object than the line before")
        orbit = Satrec.twoline2rv(first, line)
        yield Satellite(_printable(name), orbit.satnum, orbit)
        name, first = default_name, ""
    if first:
        raise ValueError("the last TLE has no line 2")


def _omm_records(text: str) -> list[Mapping[str, Any]]:
    if text[0] in "[{":
        records = json.loads(text)
        return records if isinstance(records, list) else [records]
    if text[0] == "<":
        return [
            {element.tag.rpartition("}")[2]: element.text for element in segment.iter()}
            for segment in ElementTree.fromstring(text).iterfind(".//{*}segment")
        ]
    if "CCSDS_OMM_VERS" in text and re.search(r"^\s*MEAN_MOTION\s*=", text, re.MULTILINE):
        return [
            dict(re.findall(r"^\s*(\w+)[ \t]*=[ \t]*([^[\n]*)", message, re.MULTILINE))
            for message in text.split("CCSDS_OMM_VERS")[1:]
        ]
    lines = text.splitlines()
    header = next(index for index, line in enumerate(lines) if "MEAN_MOTION" in line.upper())
    rows = csv.DictReader(lines[header:], delimiter=max(",;\t|", key=lines[header].count))
    return [row for row in rows if any(str(cell or "").strip() for cell in row.values())]


def _from_omm(record: Any, index: int, default_name: str) -> Satellite:
    if not isinstance(record, Mapping):
        raise ValueError(f"object {index} is not a set of OMM fields")
    values = {str(key).strip().upper(): value for key, value in record.items()}

    def number(key: str) -> float:
        if key not in values:
            raise ValueError(f"object {index} has no {key}")
        try:
            # No element reaches a thousand, so a comma can only be a decimal one.
            if isfinite(value := float(str(values[key]).replace(",", "."))):
                return value
        except ValueError:
            pass
        raise ValueError(f"object {index}: its {key}, {values[key]!r}, is not a number")

    elements = map(number, (
        "MEAN_MOTION", "ECCENTRICITY", "INCLINATION", "RA_OF_ASC_NODE", "ARG_OF_PERICENTER",
        "MEAN_ANOMALY", "BSTAR",
    ))  # fmt: skip
    turns_per_day, eccentricity, *others = elements
    if not (0 < turns_per_day < 20 and 0 <= eccentricity < 1):
        raise ValueError(f"object {index}: its MEAN_MOTION and ECCENTRICITY are not an orbit's")
    try:
        epoch = utc_time(values.get("EPOCH", ""))
    except ValueError as error:
        raise ValueError(f"object {index}: its EPOCH {error}") from None
    digits = re.sub(r"[.,]0{1,2}$|\D", "", str(values.get("NORAD_CAT_ID", "")))
    return Satellite(
        _printable(str(values.get("OBJECT_NAME") or default_name)),
        int(digits or 0),
        mean_orbit(epoch, turns_per_day, eccentricity, *others),
    )
