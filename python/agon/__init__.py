# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio blocks that detect interference under a satellite carrier."""

try:
    from .agon_python import *  # noqa: F403
except ImportError as error:
    if isinstance(error, ModuleNotFoundError):
        cause = "it is not built for this Python; build it with `./run build`"
    elif "unknown base type" in str(error):
        cause = "it and GNU Radio were built with different pybind11 versions or compilers"
    else:
        cause = "a library that it links is missing or has changed since the build; rebuild it"
    raise ImportError(
        f"gnuradio.agon cannot load its compiled module ({error}). Most likely {cause}."
    ) from error

from .qt_monitor import qt_monitor as qt_monitor
from .recording_source import recording_source as recording_source
from .rfsa_source import rfsa_source as rfsa_source
