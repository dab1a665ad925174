# SPDX-License-Identifier: GPL-3.0-or-later
import os

from agon_cli.monitor.record_log import RecordLog


def test_a_reader_that_falls_behind_costs_routine_records_but_no_event(tmp_path):
    routine, event, notices = b"r" * 9999 + b"\n", b"event\n", []
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        log = RecordLog(str(path), lambda notice, _: notices.append(notice))
        for _ in range(3000):
            log.append(routine, is_routine=True)
        log.append(event, is_routine=False)
        assert not log.is_healthy and log.records_dropped > 2000

        os.set_blocking(reader.fileno(), True)
        assert list(iter(reader.readline, event)) == [routine] * (3000 - log.records_dropped)
        assert log.close() == []
    assert notices == ["output_failed", "output_recovered"]
