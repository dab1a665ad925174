# SPDX-License-Identifier: GPL-3.0-or-later
"""Hand records to the log and the publisher, and add the monitor's own."""

import argparse
import json
import logging
import os
import queue
import time
from collections import deque
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from .record_log import STANDARD_OUTPUT, RecordLog

Record = dict[str, Any]

_SHARE_WINDOW_S = 60.0
_LASTING_TYPES = ("event_start", "event", "notice", "summary")


def tell(message: str) -> None:
    """Print on standard error, which may be on the disk that is full."""
    with suppress(OSError):
        os.write(2, f"agon: {message}\n".encode(errors="backslashreplace"))


class _NoticeHandler(logging.Handler):
    """Makes notices of the Python blocks' warnings. Their errors end the command, which tells."""

    def __init__(self, reporter: "Reporter") -> None:
        super().__init__(logging.WARNING)
        self._reporter = reporter

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self._reporter.notify(getattr(record, "notice", "warning"), record.getMessage())


class Reporter:
    """``notify`` and ``health`` are for any thread; the rest is for one thread at a time."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._notices: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()
        self._heartbeat_s = arguments.heartbeat
        self._sequence = 0
        self._publisher = None
        self._metrics_address = arguments.metrics
        self._is_pipe_alone = arguments.jsonl == STANDARD_OUTPUT and not (
            arguments.publish or arguments.metrics or arguments.record or arguments.gui
        )
        self._log = RecordLog(arguments.jsonl, self.notify)
        if arguments.publish:
            from .publisher import Publisher

            self._publisher = Publisher(arguments.publish, self.notify)
        logging.getLogger("gnuradio.agon").addHandler(_NoticeHandler(self))

    def start(self, detector: Any, first_sample: int, description: str) -> None:
        self._detector, self._first_sample = detector, first_sample
        self._started_s = self._next_heartbeat_s = time.monotonic()
        self._reported_samples = 0
        self._coverage = deque([(self._started_s, 0, 0)])  # time, samples judged, samples due
        if self._publisher:
            description += f"; records on {self._publisher.endpoint}"
        if self._metrics_address:
            from .metrics import serve_metrics

            description += f"; metrics at {serve_metrics(self._metrics_address, self.health)}"
        self.notify("started", description)
        self.tick()

    @property
    def is_unread(self) -> bool:
        """Whether the reader of the only output has left."""
        return self._is_pipe_alone and isinstance(self._log.error, BrokenPipeError)

    def notify(self, notice: str, message: str) -> None:
        self._notices.put((notice, message))

    def health(self) -> Record:
        status = self._detector.status()
        _, judged_before, due_before = self._coverage[0]
        due = status["samples_in"] + status["samples_lost"] - due_before
        return status | {
            "judged_share": (status["samples_judged"] - judged_before) / due if due else 0.0,
            "uptime_s": round(time.monotonic() - self._started_s, 3),
            "log_healthy": self._log.is_healthy,
            "records_dropped": self._log.records_dropped,
            "subscriptions": self._publisher and self._publisher.subscriptions,
        }

    def tick(self) -> Record:
        """Write the heartbeat and the notices that are due, and return the health."""
        if self._publisher:
            self._publisher.count_subscriptions()
        now_s, health = time.monotonic(), self.health()
        samples_in = health["samples_in"]
        if now_s - self._coverage[-1][0] >= 1:
            due = samples_in + health["samples_lost"]
            self._coverage.append((now_s, health["samples_judged"], due))
            while now_s - self._coverage[0][0] > _SHARE_WINDOW_S:
                self._coverage.popleft()
        if now_s >= self._next_heartbeat_s:
            self._next_heartbeat_s = now_s + self._heartbeat_s
            self.write(self._own_record("heartbeat", self._reported_samples, samples_in) | health)
            self._reported_samples = samples_in
        while not self._notices.empty():
            notice, message = self._notices.get()
            if not self.is_unread:
                tell(message)
            self.write_notice(notice, message)
        return health

    def write(self, record: Record) -> None:
        self._sequence += 1
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        stamped = record | {"sequence": self._sequence, "logged_at": now}
        line = json.dumps(stamped, separators=(",", ":")).encode()
        self._log.append(line + b"\n", is_routine=record["type"] not in _LASTING_TYPES)
        if self._publisher:
            self._publisher.send(line)

    def write_notice(self, notice: str, message: str) -> None:
        """Unlike ``notify``, this prints nothing."""
        position = self._detector.status()["samples_in"]
        fields = {"carrier": None, "notice": notice, "message": message}
        self.write(self._own_record("notice", position, position) | fields)

    def finish(self, failure: str | None) -> None:
        """Write the last records."""
        self.tick()
        if failure:
            self.write_notice("failed", failure)
        if summary := self._detector.summary():
            self.write(summary)

    def close(self) -> str | None:
        """Return what to tell the user if the log is incomplete."""
        if self._publisher:
            self._publisher.close()
        unwritten = self._log.close()
        if self.is_unread:
            raise BrokenPipeError
        for line in unwritten:
            if line.startswith((b'{"type":"event', b'{"type":"summary"')):
                tell(f"not in the log: {line.decode()}")
        if missing := len(unwritten) + self._log.records_dropped:
            cause = self._log.error.strerror if self._log.error else "it was not read in time"
            return f"the log lacks {missing} records: {cause}"
        return None

    def _own_record(self, kind: str, start: int, end: int) -> Record:
        place = {"sample_start": self._first_sample + start, "sample_count": end - start}
        return {"type": kind, **place, "time": None}
