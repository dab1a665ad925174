# SPDX-License-Identifier: GPL-3.0-or-later
"""Truth as a CSV of intervals, in samples, in seconds or by the clock."""

import csv
import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from agon_dsp.recordings import Recording
from agon_dsp.recordings.sigmf_metadata import time_field

from .truth import Interval, interference_in, tidy_label

SECONDS_IN = {"s": Fraction(1), "ms": Fraction(1, 10**3), "us": Fraction(1, 10**6)}
_ROLES = {
    "start": "start begin beginning from onset",
    "stop": "end stop to until finish",
    "length": "count length duration len",
    "label": "label kind type class name",
    "present": "present active truth",
}
_UNITS = {
    "samples": "sample samples index idx",
    "s": "s sec secs second seconds",
    "ms": "ms msec milliseconds",
    "us": "us µs μs usec microseconds",
    "time": "time t timestamp datetime utc",  # seconds, or the clock
}
_FILLERS = {"core", "in", "of", "interference", "interferer", "interfered", "event", "is"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*(?P<rest>[,.]\d*)?")
_CLOCK = re.compile(r"\d{4}-\d\d-\d\d")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$|#+$)")  # but not a spreadsheet's #DIV/0!
_PRESENCE = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class _Column(NamedTuple):
    place: int
    unit: str  # "" if the header names none


def read_truth_table(path: Path, recording: Recording) -> tuple[list[Interval], str]:
    """The intervals with interference, and the unit of their starts: "samples", "s", and so on."""
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        first, separator, columns, width = _find_header(lines)
        reader = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True)
        rows = [
            (first + 1 + reader.line_num, [" ".join(cell.split()) for cell in row])
            for row in reader
            if "".join(row).strip() and not _COMMENT.match(row[0])
        ]
        table = _Table(columns, width, separator, recording, [row for _, row in rows])
        intervals = []
        for line_number, row in rows:
            try:
                intervals += table.intervals(row)
            except ValueError as error:
                raise ValueError(f"line {line_number}: {error}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    return interference_in(intervals), table.unit_of("start")


def _find_header(lines: Sequence[str]) -> tuple[int, str, dict[str, _Column], int]:
    for index, line in enumerate(lines[:100]):
        for separator in ",;\t| ":
            cells = next(
                csv.reader([line.lstrip("# ")], delimiter=separator, skipinitialspace=True)
            )
            columns = _columns(cells)
            is_sentence = separator == " " and len(columns) < len(cells)
            if "start" in columns and columns.keys() & {"stop", "length"} and not is_sentence:
                return index, separator, columns, len(cells)
    raise ValueError(
        "no line names the columns; begin with a header such as sample_start,sample_count,label "
        "or start_s,end_s,label"
    )


def _columns(header: Sequence[str]) -> dict[str, _Column]:
    """By role. Of two with one role the first counts, unless the other is in samples."""
    columns: dict[str, _Column] = {}
    for index, cell in enumerate(header):
        words = set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", cell).lower()))
        roles = [role for role, names in _ROLES.items() if words & set(names.split())]
        units = [unit for unit, names in _UNITS.items() if words & set(names.split())]
        if words and words <= {"interference", "interfered", "is"}:
            roles = ["present"]
        known = " ".join([*_ROLES.values(), *_UNITS.values(), *_FILLERS]).split()
        if len(roles) == 1 and words.issubset(known):
            column = _Column(index, units[0] if units else "")
            if columns.setdefault(roles[0], column).unit != column.unit == "samples":
                columns[roles[0]] = column
    if "stop" in columns:
        columns.pop("length", None)
    return columns


class _Table:
    def __init__(
        self,
        columns: dict[str, _Column],
        width: int,
        separator: str,
        recording: Recording,
        rows: Sequence[Sequence[str]],
    ) -> None:
        self._columns, self._width, self._recording = columns, width, recording
        self._rate_hz = Fraction(recording.sample_rate_hz)
        timed = [columns[role] for role in ("start", "stop", "length") if role in columns]
        cells = [row[each.place] for row in rows for each in timed if each.place < len(row)]
        # A cell such as 0,25 shows which mark is the decimal one in a cell such as 1,250.
        self._decimal_marks = {
            mark for cell in cells if not _GROUPED.fullmatch(cell) for mark in ",." if mark in cell
        } or {"," if separator == ";" and any("," in cell for cell in cells) else "."}
        self._plain_unit = timed[0].unit or timed[1].unit or self._evident_unit(cells)

    def unit_of(self, role: str) -> str:
        unit = self._columns[role].unit or self._plain_unit
        return "s" if unit == "time" else unit

    def _evident_unit(self, cells: Sequence[str]) -> str:
        """Whole numbers are samples, as everywhere, unless they would also do as seconds."""
        if any(_CLOCK.match(cell) for cell in cells):
            return "s"
        sizes = [float(cell) for cell in cells if _NUMBER.fullmatch(cell)]
        if not any(map(_GROUPED.fullmatch, cells)) and any(
            re.search(r"[.,]\d*[1-9]\d*(e-\d+)?$|e-", cell.lower()) for cell in cells
        ):
            return "s"
        duration_s = self._recording.dataset.sample_count / self._recording.sample_rate_hz
        if not cells or (
            all(size % 1 == 0 for size in sizes)
            and max(sizes, default=0) > max(2 * duration_s, 1000)
        ):
            return "samples"
        raise ValueError(
            "its numbers could be samples or seconds; name the unit in the header, "
            "as in sample_start,sample_end or start_s,end_s"
        )

    def intervals(self, row: Sequence[str]) -> list[Interval]:
        """The row's interval, unless it says that there was no interference."""
        if any(row[self._width :]):
            raise ValueError("it has more cells than the header; is a comma inside a number?")
        cells = {
            role: row[column.place] if column.place < len(row) else ""
            for role, column in self._columns.items()
        }
        start = self._samples("start", cells["start"])
        if "stop" in cells:
            stop = self._samples("stop", cells["stop"])
        else:
            stop = start + self._samples("length", cells["length"])
        if round(stop) <= round(start):
            raise ValueError("the interval does not end after it starts")
        # A column called "interference" holds either a flag or the label.
        label, presence = (tidy_label(cells.get(role, "")) for role in ("label", "present"))
        if not (_PRESENCE.get(presence, True) and _PRESENCE.get(label, True)):
            return []
        label = label or presence * (presence not in _PRESENCE)
        return [Interval(round(start), round(stop), label)]

    def _samples(self, role: str, cell: str) -> Fraction:
        if role != "length" and _CLOCK.match(cell):
            return self._position_at(cell)
        unit = self.unit_of(role)
        number = self._number(cell, unit == "samples")
        if unit != "samples":
            return number * SECONDS_IN[unit] * self._rate_hz
        if number % 1:
            raise ValueError(f"{cell!r} is not a whole number of samples")
        return number

    def _number(self, cell: str, is_whole: bool) -> Fraction:
        text = cell
        if grouped := _GROUPED.fullmatch(cell):
            mark = grouped["mark"]
            groups = mark in "' " or grouped["rest"] or cell.count(mark) > 1
            if groups or (is_whole and not cell.endswith(".000")):
                text = cell.replace(mark, "")
            elif is_whole or mark not in self._decimal_marks:
                raise ValueError(f"{cell!r} is ambiguous; write it without a thousands separator")
        if not _NUMBER.fullmatch(text := text.replace(",", ".")) or abs(float(text)) > 1e18:
            raise ValueError(
                f"{cell!r} is neither a plain number nor a time like 2025-01-31T09:57:41.815Z"
            )
        return Fraction(text)

    def _position_at(self, cell: str) -> Fraction:
        time_s, _ = time_field({"the time": cell}, "the time")
        timed = [each for each in self._recording.dataset.captures if each.unix_time_s is not None]
        if time_s is None or not timed:
            raise ValueError("the recording has no time stamps; give samples or seconds")
        # A time that falls in a pause of the recording belongs to the sample after the pause.
        position = Fraction(-(2**62))
        for index, capture in enumerate(timed):
            assert capture.unix_time_s is not None
            if index and time_s < capture.unix_time_s:
                return min(position, Fraction(capture.sample_start))
            position = capture.sample_start + (time_s - capture.unix_time_s) * self._rate_hz
        return position
