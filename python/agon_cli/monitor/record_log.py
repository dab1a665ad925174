# SPDX-License-Identifier: GPL-3.0-or-later
"""A JSON Lines log that only grows, and whose troubles never hold up detection."""

import errno
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agon_dsp.recordings.folders import is_named_like_a_recording

STANDARD_OUTPUT = "-"

_BACKLOG_BYTES = 16 << 20
_WRITE_BYTES = 1 << 16
_RETRY_S = 1.0
_CLOSING_S = 3.0


class RecordLog:
    """Appends lines from a thread of its own. What cannot be written waits in memory.

    ``notify(notice, message)`` is called from either thread when writing fails or recovers.
    """

    def __init__(self, path: str, notify: Callable[[str, str], None]) -> None:
        if is_named_like_a_recording(Path(path)):
            raise ValueError(f"{path} is named like a recording; give --jsonl another file")
        self._path = path
        self._name = "standard output" if path == STANDARD_OUTPUT else path
        self._notify = notify
        # A power cut can leave the last line unfinished.
        self._backlog = bytearray(
            b"\n" if path != STANDARD_OUTPUT and _ends_mid_line(path) else b""
        )
        self._descriptor = os.dup(1) if path == STANDARD_OUTPUT else _open_to_append(path)
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self.error: OSError | None = None
        self.records_dropped = 0
        self._is_dropping = False
        self._thread = threading.Thread(target=self._write_backlog, daemon=True)
        self._thread.start()

    @property
    def is_healthy(self) -> bool:
        return self.error is None and not self._is_dropping

    def append(self, line: bytes, is_routine: bool) -> None:
        """Routine records may fill only half of the backlog, so that events find room."""
        with self._changed:
            if len(self._backlog) < (_BACKLOG_BYTES // 2 if is_routine else _BACKLOG_BYTES):
                self._backlog += line
                self._changed.notify()
                return
            self.records_dropped += 1
            if not self._is_dropping:
                self._is_dropping = True
                self._notify("output_failed", f"{self._name} is far behind; records are dropped")

    def close(self) -> list[bytes]:
        """Return the lines that could not be written."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        # A slow reader is waited for; one that has stopped reading is not.
        left_bytes = None
        while self._thread.is_alive() and left_bytes != len(self._backlog):
            left_bytes = len(self._backlog)
            self._thread.join(_CLOSING_S)
        with self._changed:
            return bytes(self._backlog).lstrip().splitlines()

    def _write_backlog(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._closing.is_set())
                end = self._backlog.find(b"\n", _WRITE_BYTES) + 1 or len(self._backlog)
                lines = bytes(self._backlog[:end])
            is_last_try = self._closing.is_set()
            if not lines:
                break
            try:
                self._follow_rotation()
                self._write(lines)
            except OSError as error:
                if self.error is None:
                    message = f"cannot write {self._name}: {error.strerror}"
                    self._notify("output_failed", message)
                self.error = error
                if is_last_try:
                    break
                self._closing.wait(_RETRY_S)
            else:
                self._report_recovery()
        os.close(self._descriptor)

    def _report_recovery(self) -> None:
        with self._changed:
            if not self.is_healthy and len(self._backlog) < _WRITE_BYTES:
                self.error, self._is_dropping = None, False
                dropped = f"{self.records_dropped} records were dropped since the start"
                self._notify("output_recovered", f"{self._name} is written again; {dropped}")

    def _follow_rotation(self) -> None:
        if self._path == STANDARD_OUTPUT:
            return
        with suppress(FileNotFoundError):
            if os.path.samestat(os.stat(self._path), os.fstat(self._descriptor)):
                return
        earlier, self._descriptor = self._descriptor, _open_to_append(self._path)
        os.close(earlier)

    def _write(self, lines: bytes) -> None:
        done = 0
        try:
            while done < len(lines):
                done += os.write(self._descriptor, lines[done:])
        except OSError:
            done -= self._take_back(done - (lines.rfind(b"\n", 0, done) + 1))
            raise
        finally:
            with self._changed:
                del self._backlog[:done]

    def _take_back(self, count: int) -> int:
        """Remove the part of a line that this log just wrote, and return how much went."""
        with suppress(OSError):
            end = os.lseek(self._descriptor, 0, os.SEEK_CUR)
            if count and end == os.fstat(self._descriptor).st_size:
                os.ftruncate(self._descriptor, os.lseek(self._descriptor, -count, os.SEEK_CUR))
                return count
        return 0


def _open_to_append(path: str) -> int:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            first_line = file.read(_WRITE_BYTES).lstrip().partition(b"\n")[0]
        if first_line and not _is_record(first_line):
            raise FileExistsError(errno.EEXIST, "it holds something other than records", path)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)


def _ends_mid_line(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) == 0:
        return False
    with open(path, "rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


def _is_record(line: bytes) -> bool:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return (
        isinstance(record, dict)
        and "type" in record
        and ("sample_start" in record or "samples_in" in record)
    )
