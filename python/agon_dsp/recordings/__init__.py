# SPDX-License-Identifier: GPL-3.0-or-later
"""Read IQ recordings in every common container; write and annotate SigMF."""

from .annotations import annotate
from .errors import RecordingError
from .opening import open_recording
from .recording import Recording
from .sigmf_writer import write_sigmf
from .timeline import Segment, Timestamp

__all__ = [
    "Recording",
    "RecordingError",
    "Segment",
    "Timestamp",
    "annotate",
    "open_recording",
    "write_sigmf",
]
