# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a recording's samples follow on from each other."""

from itertools import pairwise

from .recording import Recording
from .timeline import Segment


def unbroken_runs(recording: Recording) -> list[range]:
    """The stretches with no lost samples, jump of the clock, retune or change of rate."""

    def follows_on(earlier: Segment, later: Segment) -> bool:
        if (later.center_hz, later.sample_rate_hz) != (earlier.center_hz, earlier.sample_rate_hz):
            return False
        if later.samples_lost or not (earlier.time and later.time):
            return not later.samples_lost
        elapsed_s = (later.time.whole_s - earlier.time.whole_s) + (
            later.time.fraction_s - earlier.time.fraction_s
        )
        counted = later.sample_start - earlier.sample_start
        return abs(elapsed_s * earlier.sample_rate_hz - counted) <= 1

    breaks = [
        later.sample_start
        for earlier, later in pairwise(recording.segments)
        if not follows_on(earlier, later)
    ]
    return [range(*ends) for ends in pairwise([0, *breaks, recording.sample_count])]
