# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn the names on the command line into jobs, each recording once."""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agon_dsp.recordings import Recording, RecordingError, open_recording
from agon_dsp.recordings.folders import contents_of

from .. import __version__
from .pieces import Job

_MOST_SUFFIXES_SHOWN = 6


@dataclass
class Entry:
    """A recording that can be scanned, or else the ``error``."""

    name: str
    job: Job | None = None
    sample_rate_hz: float = 0
    fingerprint: str = ""  # changes with anything that the results depend on
    error: str | None = None


def entries_of(
    names: Sequence[Path],
    reading: dict[str, Any],
    settings: dict[str, Any],
    outputs: Sequence[Path],
) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for found in _expanded(names, outputs):
        if isinstance(found, OSError):
            entries[found.filename] = Entry(found.filename, error=found.strerror)
            continue
        try:
            recording = open_recording(found, **reading)
        except RecordingError as error:
            cause = str(error).removeprefix(f"{found}: ")
            entries[os.path.realpath(found)] = Entry(str(found), error=cause)
            continue
        identity = os.path.realpath(recording.dataset.path)
        # Metadata beside a file of another format is a second name for it, and the lesser one.
        is_better_name = found == recording.dataset.path and found.suffix != ".sigmf-data"
        if identity not in entries or is_better_name:
            entries[identity] = _entry(recording, reading, settings)
    return list(entries.values())


def _expanded(names: Iterable[Path], outputs: Sequence[Path]) -> Iterator[Path | OSError]:
    own = {path.resolve() for path in outputs}
    for name in names:
        if not name.is_dir():
            yield from [] if name.resolve() in own else [name]
            continue
        contents = contents_of(name)
        yield from contents.recordings
        yield from contents.errors
        others = Counter(path.suffix for path in contents.others if path.resolve() not in own)
        if others:
            kinds = (
                suffix or "no extension" for suffix, _ in others.most_common(_MOST_SUFFIXES_SHOWN)
            )
            print(
                f"agon: {name}: left out {others.total()} not named like a recording "
                f"({', '.join(kinds)}); name any that should be scanned",
                file=sys.stderr,
            )


def _entry(recording: Recording, reading: dict[str, Any], settings: dict[str, Any]) -> Entry:
    # Workers may have another working folder.
    path = str(recording.path.absolute())
    job = Job(path, reading, settings, recording.start, recording.start + recording.sample_count)
    named = [Path(settings[key]) for key in ("profile", "model") if key in settings]
    files = [file.stat() for file in recording.dataset.files + named if file.is_file()]
    facts = (
        __version__,
        os.path.realpath(recording.dataset.path),
        reading,
        {name: value for name, value in settings.items() if name != "threads"},
        [(file.st_size, file.st_mtime_ns) for file in files],
    )
    fingerprint = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]
    return Entry(str(recording.path), job, recording.sample_rate_hz, fingerprint)
