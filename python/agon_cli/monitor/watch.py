# SPDX-License-Identifier: GPL-3.0-or-later
"""Run a front end and a detector until told to stop, and pass their records on."""

import argparse
import json
import os
import select
import threading
import time
from collections.abc import Callable
from typing import Any

from gnuradio import agon, gr

from .. import detectors
from .front_ends import FrontEnd
from .reporter import Record, Reporter, tell

_STEP_S = 0.05
_FIRST_SAMPLES_S = 1.5  # as long as the detector bears a stall
_STOPPING_S = 5.0
_SAVING_S = 60.0  # a recorder may hold hundreds of megabytes


class Watch:
    def __init__(
        self,
        front_end: FrontEnd,
        reporter: Reporter,
        arguments: argparse.Namespace,
        should_stop: Callable[[], bool],
    ) -> None:
        self._front_end, self._reporter, self._should_stop = front_end, reporter, should_stop
        self._stall_limit_s, self._count = arguments.stall_limit, arguments.count
        stream: dict[str, Any] = {
            "center_freq": front_end.center_hz,
            "first_sample": front_end.first_sample,
            "overload": "skip" if front_end.is_live else "wait",
        }
        settings = detectors.settings_from(arguments)
        self.detector = detectors.make_block(front_end.rate_hz, **stream, **settings)
        self.detector.set_print_error(False)

        # A stream sink loses nothing, and keeps the snapshots out of Python unless asked for.
        self._pipe, writing_end = os.pipe()
        self._sinks = [agon.event_sink(f"/dev/fd/{writing_end}", snapshots=arguments.snapshots)]
        os.close(writing_end)
        self._unfinished_line = b""
        self._recorder = self._recorder_error = None
        if arguments.record is not None:
            self._recorder = agon.event_recorder(
                arguments.record,
                front_end.rate_hz,
                arguments.record_before,
                arguments.record_budget,
                **stream,
            )
            self._sinks.append(self._recorder)
        self.flowgraph = gr.top_block()
        for sink in self._sinks:
            self.flowgraph.connect(self.detector, sink)
        self._waiter = threading.Thread(target=self.flowgraph.wait, daemon=True)
        self._is_ending = self._told_of_silence = False
        self._failure: str | None = None

    @property
    def has_hung(self) -> bool:
        """After ``run``: whether a block, such as a radio's driver, would not stop."""
        return self._waiter.is_alive()

    def run(self) -> None:
        """Return when the source has ended or ``end`` was called, with every record handed on."""
        front_end = self._front_end
        self._reporter.start(self.detector, front_end.first_sample, f"watching {front_end}")
        self._alive_s = time.monotonic()
        while not self._is_ending and not front_end.is_ready():
            self._step(samples_read=0)
        front_end.connect(self.flowgraph, self.detector)
        self.flowgraph.start()
        self._waiter.start()
        while not all(sink.detail().done() for sink in self._sinks):
            self._step(self.detector.nitems_read(0))
        # The source learns of the end only when its buffer is full, which may be never.
        if self._is_ending or front_end.is_live or self.detector.error:
            self.flowgraph.stop()
        while self._pass_records(0):
            pass
        self._waiter.join(_SAVING_S if self._recorder else _STOPPING_S)
        self._check_recorder()
        failure = self._failure or self.detector.error or getattr(front_end.source, "error", None)
        self._reporter.finish(failure and str(failure))
        if failure:
            raise RuntimeError(failure)

    def end(self) -> None:
        """Any thread may call this."""
        self._is_ending = True

    def _step(self, samples_read: int) -> None:
        self._pass_records(_STEP_S)
        self._check_recorder()
        self._check_for_silence(self._reporter.tick(), samples_read)
        # A Head block ends only when a sample too many comes.
        has_read_all = self._count is not None and samples_read >= self._count
        if self._is_ending or has_read_all or self._should_stop() or self._reporter.is_unread:
            self._is_ending = True
            self.detector.end()  # stopping the flowgraph would leave an event open

    def _check_recorder(self) -> None:
        if self._recorder and (error := self._recorder.error) != self._recorder_error:
            self._recorder_error = error
            self._reporter.write_notice("recording_failed", error)

    def _check_for_silence(self, health: Record, samples_read: int) -> None:
        if not self._front_end.is_live or (samples_read and not health["stalled"]):
            self._alive_s = time.monotonic()
        silence_s = time.monotonic() - self._alive_s
        silence = f"no samples have come from {self._front_end.name}"
        # The detector's own notice needs a sample to ride on.
        if not samples_read and silence_s > _FIRST_SAMPLES_S and not self._told_of_silence:
            self._told_of_silence = True
            self._reporter.notify("stalled", silence + self._front_end.silence_hint)
        if self._stall_limit_s and silence_s > self._stall_limit_s and not self._is_ending:
            self._failure = f"{silence} for {self._stall_limit_s:g} s"
            self.end()

    def _pass_records(self, wait_s: float) -> bool:
        if not select.select([self._pipe], [], [], wait_s)[0]:
            return False
        text = os.read(self._pipe, 1 << 16)
        *lines, self._unfinished_line = (self._unfinished_line + text).split(b"\n")
        for record in map(json.loads, lines):
            if record["type"] == "summary":
                continue  # the reporter writes it last, also if no sample came to carry it here
            if record.get("notice") == "stalled":
                if self._told_of_silence and record["sample_start"] == 0:
                    continue
                tell(record["message"])
            self._reporter.write(record)
        return bool(text)
