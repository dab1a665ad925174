# SPDX-License-Identifier: GPL-3.0-or-later
"""Run `agon monitor` as a process, and read its log while it runs."""

import json
import signal
import subprocess
from contextlib import contextmanager

from simulated_links import SNAPSHOT, capture, of_type
from waiting import wait_until

BURST_START = 8 * SNAPSHOT


def open_event_capture():
    """Its one event is still open at the end."""
    return capture(((8, 17),), 24 * SNAPSHOT)


class Run:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def records(self, *types):
        text = self.log.read_text() if self.log.exists() else ""
        records = [json.loads(line) for line in text.split("\n")[:-1]]
        return of_type(records, *types) if types else records

    def notices(self, name):
        return [each for each in self.records("notice") if each["notice"] == name]

    def wait_for(self, condition):
        def check():
            has_ended = self.process.poll() is not None
            value = condition()
            assert value or not has_ended, self.process.stderr.read()
            return value

        return wait_until(check)

    def finish(self, number=signal.SIGTERM):
        """Send a signal, if any, and return the exit status."""
        if number:
            self.process.send_signal(number)
        self.errors = self.process.communicate(timeout=120)[1]
        return self.process.returncode


@contextmanager
def monitoring(folder, *arguments, command=("agon",), env=None):
    log = folder / "log.jsonl"
    line = [*command, "monitor", "--jsonl", log, *arguments]
    with subprocess.Popen(
        list(map(str, line)), stderr=subprocess.PIPE, text=True, env=env
    ) as child:
        try:
            yield Run(child, log)
        finally:
            child.kill()


def assert_closed_one_event(run):
    [event] = run.records("event")
    assert abs(event["sample_start"] - BURST_START) <= SNAPSHOT
    assert run.records()[-1]["type"] == "summary"
    return event
