# SPDX-License-Identifier: GPL-3.0-or-later
"""A continuous IQ acquisition on an NI-RFSA analyser, through the `nirfsa` package."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FETCH_TIMEOUT_S = 1.0
CLIPPING_WARNING = 1073365196
_OVERLOAD_ERRORS = (-1074118328, -1074118329, -1074118330)


class AnalyserError(RuntimeError):
    """The analyser, its driver or its server failed. The message is one line."""

    def __init__(self, description: str, code: int | None = None) -> None:
        super().__init__(" ".join(description.split()) + (f" (NI-RFSA {code})" if code else ""))
        # The device has disconnected its input to protect it.
        self.is_overload = code in _OVERLOAD_ERRORS


class Tuning(NamedTuple):
    rate_hz: float
    center_hz: float
    reference_level_dbm: float


@contextmanager
def driver_errors() -> Iterator[None]:
    """Raise all that `nirfsa` raises as an AnalyserError."""
    import nirfsa

    try:
        yield
    except (nirfsa.Error, ValueError) as error:
        description = getattr(error, "description", str(error))
        raise AnalyserError(description, getattr(error, "code", None)) from error


class Analyser:
    """An open session with the driver on this machine. Not for two threads at once."""

    def __init__(self, resource: str, port: str, options: str, grpc_options: object = None) -> None:
        import nirfsa

        with driver_errors():
            self._session = nirfsa.Session(resource, options=options, grpc_options=grpc_options)
        self._port = port

    def tune(self, tuning: Tuning) -> Tuning:
        """Stop acquiring, apply ``tuning``, and return what the driver made of it."""
        import nirfsa

        session = self._session
        with driver_errors():
            session.abort()
            if self._port:
                session.selected_ports = self._port
            session.acquisition_type = nirfsa.AcquisitionType.IQ
            session.number_of_samples_is_finite = False
            session.fetch_relative_to = nirfsa.FetchRelativeTo.CURRENT_READ_POSITION
            session.fetch_offset = 0
            session.iq_rate, session.iq_carrier_frequency, session.reference_level = tuning
            session.commit()
            return Tuning(session.iq_rate, session.iq_carrier_frequency, session.reference_level)

    def initiate(self) -> None:
        with driver_errors():
            self._session.initiate()

    def fetch(self, out: NDArray[np.complex64]) -> tuple[int, int]:
        """Put the next samples in ``out``. Return their count, and a warning's code or 0."""
        import nirfsa

        with driver_errors(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", nirfsa.DriverWarning)
            info = self._session.fetch_iq_single_record_into(
                out, number_of_samples=len(out), timeout=FETCH_TIMEOUT_S
            )
        # A DriverWarning keeps its code only in its text: "Warning CODE occurred. …"
        texts = [str(each.message) for each in caught if each.category is nirfsa.DriverWarning]
        return info.actual_samples, int(texts[0].split()[1]) if texts else 0

    def close(self) -> None:
        """Stop acquiring and free the device, if it can still be reached."""
        with suppress(AnalyserError), driver_errors():
            self._session.close()
