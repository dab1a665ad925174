# SPDX-License-Identifier: GPL-3.0-or-later
import time


def wait_until(condition, limit_s=120):
    """Return the condition's first true value. The limit only turns a hang into a failure."""
    deadline_s = time.monotonic() + limit_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)
    return value
