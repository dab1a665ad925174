# SPDX-License-Identifier: GPL-3.0-or-later
"""Find the recordings in a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from .file_meta_reader import HEADER_SUFFIX, detached_header_of, has_file_meta_header
from .raw_reader import RAW_SUFFIXES
from .sigmf_metadata import ARCHIVE_SUFFIX, DATA_SUFFIX, META_SUFFIX
from .sigmf_paths import with_sigmf_suffix

# The last four say nothing of the format, but are seldom anything else among recordings.
_SUFFIXES = {META_SUFFIX, DATA_SUFFIX, ARCHIVE_SUFFIX, ".tdms", ".wav", ".rf64", *RAW_SUFFIXES}
_SUFFIXES |= {".raw", ".iq", ".bin", ".dat"}
_COMPANION_SUFFIXES = (HEADER_SUFFIX, ".tdms_index")


@dataclass
class FolderContents:
    recordings: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    errors: list[OSError] = field(default_factory=list)


def is_named_like_a_recording(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def contents_of(folder: Path) -> FolderContents:
    """At any depth, in order of name. Hidden files and folders are left out."""
    contents = FolderContents()
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=contents.errors.append, followlinks=True):
        if (place := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            try:
                if not _is_companion(path):
                    (contents.recordings if _is_recording(path) else contents.others).append(path)
            except OSError as error:
                contents.errors.append(error)
    return contents


def _is_companion(path: Path) -> bool:
    if path.suffix.lower() == DATA_SUFFIX:
        return with_sigmf_suffix(path, META_SUFFIX).exists()
    return path.suffix.lower() in _COMPANION_SUFFIXES


def _is_recording(path: Path) -> bool:
    # File Meta has no extension of its own.
    return is_named_like_a_recording(path) or bool(
        has_file_meta_header(path) or detached_header_of(path)
    )
