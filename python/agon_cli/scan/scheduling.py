# SPDX-License-Identifier: GPL-3.0-or-later
"""Take many recordings through their steps at once, skipping what the journal has."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..detect_report import Record
from .archive import Entry
from .cluster import Cluster
from .cutting import Task, steps
from .journal import Journal

_MOST_TASKS_AHEAD = 2000
_ERASE_LINE = "\r\x1b[K"


@dataclass
class _Underway:
    entry: Entry
    priority: int
    steps: Any
    keys: list[str] | None = None  # of its current tasks
    awaited: set[str] = field(default_factory=set)
    records: list[Record] | None = None
    samples_done: int = 0

    @property
    def is_over(self) -> bool:
        return self.records is not None or self.entry.error is not None


class Scan:
    def __init__(self, cluster: Cluster, journal: Journal, piece_samples: int) -> None:
        self._cluster, self._journal, self._piece_samples = cluster, journal, piece_samples
        self._samples_done = self._samples_in_all = 0
        self._tenths_shown = -1

    def results(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[Record] | None]]:
        """In the order given. An entry without records has its ``error`` set."""
        self._samples_in_all = sum(each.job.stop - each.job.start for each in entries if each.job)
        started: dict[int, _Underway] = {}
        next_to_start = 0
        for index, entry in enumerate(entries):
            while index not in started or not started[index].is_over:
                if next_to_start < len(entries) and len(self._cluster) < _MOST_TASKS_AHEAD:
                    started[next_to_start] = self._start(entries[next_to_start], -next_to_start)
                    next_to_start += 1
                else:
                    self._show_progress(index, len(entries))
                    self._take_result()
            if sys.stderr.isatty():
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            yield entry, started.pop(index).records

    def _start(self, entry: Entry, priority: int) -> _Underway:
        underway = _Underway(entry, priority, entry.job and steps(entry.job, self._piece_samples))
        self._advance(underway)
        return underway

    def _advance(self, underway: _Underway) -> None:
        results = self._journal.results
        while not underway.awaited and not underway.is_over:
            try:
                tasks = underway.steps.send(underway.keys and [results[k] for k in underway.keys])
            except StopIteration as end:
                underway.records = end.value
                return
            underway.keys = [self._request(underway, task) for task in tasks]

    def _request(self, underway: _Underway, task: Task) -> str:
        key = " ".join(map(str, (underway.entry.fingerprint, *task.arguments)))
        if key in self._journal.results:
            self._count(underway, task.samples)
        else:
            underway.awaited.add(key)
            label, job = (underway, key, task.samples), underway.entry.job
            self._cluster.submit(label, underway.priority, task.function, job, *task.arguments)
        return key

    def _take_result(self) -> None:
        (underway, key, samples), result = self._cluster.next_result()
        underway.awaited.remove(key)
        self._count(underway, samples)
        if isinstance(result, Exception):
            cause = str(result).removeprefix(f"{underway.entry.job.path}: ")
            underway.entry.error = " ".join(cause.splitlines()) or type(result).__name__
        else:
            self._journal.add(key, result)
            self._advance(underway)

    def _count(self, underway: _Underway, samples: int) -> None:
        """Pieces that run again, joined, do not count twice."""
        assert underway.entry.job
        left = underway.entry.job.stop - underway.entry.job.start - underway.samples_done
        underway.samples_done += min(samples, left)
        self._samples_done += min(samples, left)

    def _show_progress(self, files_done: int, files: int) -> None:
        share = self._samples_done / self._samples_in_all
        line = f"{share:.0%} scanned, {files_done} of {files} files"
        if sys.stderr.isatty():
            print(f"{_ERASE_LINE}{line}", end="", file=sys.stderr, flush=True)
        elif int(10 * share) > self._tenths_shown:
            self._tenths_shown = int(10 * share)
            print(f"agon: {line}", file=sys.stderr, flush=True)
