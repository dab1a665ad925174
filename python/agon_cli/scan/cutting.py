# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of scanning one recording, apart from where they run."""

import math
from collections.abc import Callable, Generator
from itertools import pairwise
from typing import Any, NamedTuple

from ..detect_report import Record
from .joining import agree, joined
from .pieces import Job, decision_samples, examine

# Decisions that a piece reads beyond each cut: enough to lock, and to raise or clear an event.
_OVERLAP_DECISIONS = {"agon": 64, "lrfhss": 3}
# With a profile, evidence of a weak interferer adds up over many more.
_PROFILE_OVERLAP_FACTOR = 4
# Each piece parses the metadata again, and that of some containers grows with their length.
_MOST_PIECES = 1024


class Task(NamedTuple):
    """``function(job, *arguments)``, whose result is JSON."""

    function: Callable[..., Any]
    arguments: tuple[int, ...]
    samples: int  # that it accounts for


def steps(job: Job, piece_samples: int) -> Generator[list[Task], list[Any], list[Record]]:
    """Yield tasks that may run side by side, take their results, and return the records."""
    cuts, overlap = [job.start, job.stop], 0
    if job.stop - job.start > piece_samples:
        (decision,) = yield [Task(decision_samples, (), 0)]
        overlap = decision * _OVERLAP_DECISIONS[job.settings["detector"]]
        if "profile" in job.settings:
            overlap *= _PROFILE_OVERLAP_FACTOR
        length = max(piece_samples, 2 * overlap, (job.stop - job.start) / _MOST_PIECES)
        cuts = [*range(job.start, job.stop - overlap, decision * math.ceil(length / decision))]
        cuts = [*(cuts or [job.start]), job.stop]
    while True:
        pieces = yield [
            Task(examine, (start, stop, overlap), stop - start) for start, stop in pairwise(cuts)
        ]
        # A second carrier may come on late, and pieces would not number the two alike.
        has_several = any(piece["several"] for piece in pieces)
        kept = [job.start, job.stop] if has_several else _cuts_that_hold(cuts, pieces)
        if kept == cuts:
            return joined(pieces)
        cuts = kept


def _cuts_that_hold(cuts: list[int], pieces: list[Record]) -> list[int]:
    """Where neighbours disagree, the earlier grows to twice its length.

    Growing by one piece at a time would take quadratic time under a long interferer.
    """
    kept, reach = cuts[:1], 0
    for cut, (earlier, later) in zip(cuts[1:-1], pairwise(pieces), strict=True):
        if cut < reach:
            continue
        if reach > kept[-1] or agree(earlier, later):  # a grown piece is judged in the next round
            kept.append(cut)
        else:
            reach = 2 * cut - kept[-1]
    return [*kept, cuts[-1]]
