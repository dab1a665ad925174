# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user knows of a recording: the intervals with interference, and their labels."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agon_dsp.recordings import Recording
from agon_dsp.recordings.annotations import GENERATOR
from agon_dsp.recordings.errors import errors_naming
from agon_dsp.recordings.sigmf_metadata import count_field, hertz_field, load_document_at
from agon_dsp.recordings.sigmf_paths import find_sidecar
from agon_dsp.recordings.sigmf_reader import first_sample_index

# A stretch with one of these labels is said to be free of interference.
CLEAN_LABELS = frozenset(("clean", "clear", "none", "no interference", "h0", "off", "no", "false"))
_DETECTORS = (GENERATOR, f"{GENERATOR} event_recorder")


@dataclass(frozen=True)
class Interval:
    """Samples count from the start of the file, as in records, and may lie outside it."""

    start: int
    stop: int
    label: str  # in lower case; "" if it has none


def annotated_intervals(recording: Recording, path: Path | None = None) -> list[Interval]:
    """The interference that SigMF annotations mark: the recording's own, or those of `path`.

    What `--annotate` or `event_recorder` wrote is left out, as is a stretch labelled clean.
    """
    dataset = recording.dataset
    own_path = dataset.metadata_path or find_sidecar(dataset.path)
    path = path or own_path
    with errors_naming(path or recording.path):
        document = load_document_at(path) if path else dataset.archived_document
        if document is None:
            return []
        scale = 1.0
        if path and not (own_path and path.samefile(own_path)):
            # It may describe what a testbed sent, at the transmitter's own rate.
            its_rate_hz = hertz_field(document["global"], "core:sample_rate")
            scale = recording.sample_rate_hz / its_rate_hz if its_rate_hz else 1
        first = first_sample_index(document)
        captures = sorted(count_field(each, "core:sample_start") for each in document["captures"])
        ends = [*captures, first + round(dataset.sample_count / scale)]
        intervals = []
        for annotation in document["annotations"]:
            if (
                annotation.get("core:generator") in _DETECTORS
                or annotation.get("agon:channel", recording.channel) != recording.channel
            ):
                continue
            start = count_field(annotation, "core:sample_start")
            # SigMF: with no count, an annotation lasts to the end of its capture.
            to_the_end = max(ends[bisect_right(captures, start)] - start, 0)
            stop = start + count_field(annotation, "core:sample_count", to_the_end)
            label = tidy_label(annotation.get("core:label") or annotation.get("core:comment") or "")
            start, stop = (round((at - first) * scale) for at in (start, stop))
            intervals.append(Interval(start, stop, label))
    return interference_in(intervals)


def tidy_label(text: object) -> str:
    """One printable line, in lower case."""
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).lower().split())


def interference_in(intervals: Iterable[Interval]) -> list[Interval]:
    """Those that are neither empty nor labelled clean, in order."""
    kept = (each for each in intervals if each.stop > each.start and each.label not in CLEAN_LABELS)
    return sorted(kept, key=lambda each: (each.start, each.stop))


def with_labels(intervals: Collection[Interval], labels: Collection[str]) -> list[Interval]:
    """Those that bear one of `labels`, or all if none is given."""
    wanted, present = set(map(tidy_label, labels)), {each.label for each in intervals}
    if missing := sorted(wanted - present):
        known = ", ".join(map(repr, sorted(present)[:10])) or "none"
        raise ValueError(f"no interval has the label {missing[0]!r}; the labels are {known}")
    return [each for each in intervals if not wanted or each.label in wanted]


def covered_share(
    intervals: Iterable[Interval], starts: ArrayLike, stops: ArrayLike
) -> NDArray[np.float64]:
    """The share of each stretch that lies in at least one interval."""
    edges: list[int] = []
    for interval in sorted(intervals, key=lambda each: each.start):
        if edges and interval.start <= edges[-1]:
            edges[-1] = max(edges[-1], interval.stop)
        else:
            edges += [interval.start, interval.stop]
    if not edges:
        return np.zeros(np.shape(starts))
    lengths = np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2)
    at_start, at_stop = (
        np.interp(np.asarray(at, float), edges, np.cumsum(lengths)) for at in (starts, stops)
    )
    return np.asarray((at_stop - at_start) / np.maximum(np.subtract(stops, starts), 1))
