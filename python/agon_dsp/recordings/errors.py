# SPDX-License-Identifier: GPL-3.0-or-later
"""The one error that a bad recording raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class RecordingError(ValueError):
    """A recording cannot be used as asked. The message is one line, meant for the user."""


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any recording or system error."""
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{path}: {error}") from error
    except OSError as error:
        raise RecordingError(f"{error.filename or path}: {error.strerror or error}") from error
