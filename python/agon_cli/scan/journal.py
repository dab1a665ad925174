# SPDX-License-Identifier: GPL-3.0-or-later
"""The results of finished tasks, kept so that a scan can resume."""

import fcntl
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

_HEADER = b'{"format": "agon-scan-journal", "format_version": 1}\n'


class Journal:
    """One JSON line a task, only ever appended to. Without a path it keeps them in memory."""

    def __init__(self, path: Path | None) -> None:
        self.results: dict[str, Any] = {}
        self._file = path.open("a+b") if path else None
        if not self._file:
            return
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another scan is using {path}") from None
        self._file.seek(0)
        head = self._file.read(len(_HEADER))
        if not _HEADER.startswith(head):
            raise ValueError(f"{path} is not a journal of this release, and will not be changed")
        line = b"\n"
        for line in self._file:
            # A scan that was killed may have left half a line, and that task runs again.
            with suppress(ValueError, TypeError):
                self.results.update(json.loads(line))
        self._write(_HEADER[len(head) :] + (b"" if line.endswith(b"\n") else b"\n"))

    def add(self, key: str, result: Any) -> None:
        self.results[key] = result
        self._write(json.dumps({key: result}).encode() + b"\n")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, content: bytes) -> None:
        if self._file:
            self._file.write(content)
            self._file.flush()
