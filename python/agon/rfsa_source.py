# SPDX-License-Identifier: GPL-3.0-or-later
"""A source block for NI's PXIe signal analysers and transceivers."""

import atexit
import logging
import math
import threading
import time
import uuid
from fractions import Fraction

import numpy as np

from agon_dsp.recordings import Timestamp

from .rfsa_analyser import CLIPPING_WARNING, Analyser, AnalyserError, Tuning
from .source_block import WORK_DONE, SourceBlock

_BUFFER_SAMPLES = 1 << 20
_FETCH_S = 0.02
_RETRY_S = 0.5
_REPEAT_WARNING_S = 60.0

# GNU Radio's logger writes to standard output, which may be carrying records.
_log = logging.getLogger(__name__)


class rfsa_source(SourceBlock):
    """Acquire IQ in volts, without end, from an NI-RFSA device, tagged as gr-uhd tags a stream.

    ``server`` is ``HOST[:PORT]`` of NI's gRPC Device Server; without it the driver on this machine
    is used. The ``get_`` methods return the settings as the driver coerced them.

    After an overflow or a lost connection the acquisition starts again, and ``rx_time`` jumps by
    what was missed. An overloaded input ends the stream, and ``error`` then holds the reason.
    """

    def __init__(
        self,
        resource: str,
        samp_rate: float,
        center_freq: float,
        reference_level: float = 0.0,
        *,
        server: str = "",
        port: str = "",
        options: str = "",
        session: str = "",
    ) -> None:
        if not resource:
            raise ValueError("give the analyser's resource name, such as PXI1Slot2")
        self._tuning = _checked(Tuning(samp_rate, center_freq, reference_level))
        super().__init__("rfsa_source", _BUFFER_SAMPLES)
        self.error: AnalyserError | None = None
        self._name = f"{resource} on {server}" if server else resource
        self._device = (resource, port, options)
        self._server = server
        # Two readers of one session would each miss the other's samples, unnoticed.
        self._session_name = session or f"agon-{uuid.uuid4()}"
        self._analyser: Analyser | None = None
        self._lock = threading.Lock()
        self._is_acquiring = self._needs_tags = False
        self._next_time_s = Fraction(0)
        self._last_fetch_s = -math.inf
        self._last_warnings: dict[str, tuple[str, float]] = {}
        try:
            self._tune(self._tuning)
        except AnalyserError as error:
            self.close()
            raise AnalyserError(f"{self._name}: {error}") from error

    def get_samp_rate(self) -> float:
        return self._tuning.rate_hz

    def get_center_freq(self) -> float:
        return self._tuning.center_hz

    def get_reference_level(self) -> float:
        return self._tuning.reference_level_dbm

    def set_samp_rate(self, samp_rate: float) -> None:
        self._change(rate_hz=samp_rate)

    def set_center_freq(self, center_freq: float) -> None:
        self._change(center_hz=center_freq)

    def set_reference_level(self, reference_level: float) -> None:
        self._change(reference_level_dbm=reference_level)

    def close(self) -> None:
        """Free the device. Stopping the flowgraph does so too, and starting it opens it again."""
        with self._lock:
            self._disconnect()

    def stop(self) -> bool:
        self.close()
        return super().stop()

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        if self._ended:
            return WORK_DONE
        with self._lock:
            was_flowing = self._is_acquiring and not self._needs_tags
            try:
                return self._fetch(output_items[0])
            except AnalyserError as error:
                self._is_acquiring = False
                if error.is_overload:
                    # Starting again would reconnect the input to what overloaded it.
                    self.error = AnalyserError(f"{self._name}: {error}")
                    _log.error("%s", self.error)
                    return WORK_DONE
                self._warn("source_restarted", f"{error}; starting the acquisition again")
                if was_flowing:
                    return 0
                self._disconnect()
        time.sleep(_RETRY_S)
        return 0

    def _fetch(self, out: np.ndarray) -> int:
        if not self._is_acquiring:
            self._initiate()
        assert self._analyser is not None
        rate_hz = self._tuning.rate_hz
        count, warning = self._analyser.fetch(out[: math.ceil(rate_hz * _FETCH_S)])
        if warning == CLIPPING_WARNING:
            self._warn("clipping", "the analyser is clipping; raise its reference level")
        elif warning:
            self._warn("source_warning", f"NI-RFSA warning {warning}")
        if count and self._needs_tags:
            self._needs_tags = False
            start = Timestamp.from_seconds(self._next_time_s)
            self._tag(self.nitems_written(0), start, rate_hz, self._tuning.center_hz)
        self._next_time_s += count / Fraction(rate_hz)
        self._last_fetch_s = time.monotonic()
        return count

    def _initiate(self) -> None:
        self._tune(self._tuning).initiate()
        self._is_acquiring = self._needs_tags = True
        # Most models give no time stamps, so the host's clock dates each acquisition. The two
        # clocks drift apart, but a break lasts at least as long as the host saw it last.
        now_s = Fraction(time.time_ns(), 10**9)
        if math.isfinite(pause_s := time.monotonic() - self._last_fetch_s):
            shortest_s = max(pause_s, 2 / self._tuning.rate_hz)  # a smaller jump is no gap
            now_s = max(now_s, self._next_time_s + Fraction(shortest_s))
        self._next_time_s = now_s
        self._last_fetch_s = time.monotonic()

    def _tune(self, tuning: Tuning) -> Analyser:
        self._is_acquiring = False
        if self._analyser is None:
            self._analyser = self._connect()
            # A server keeps a session, and so the device, after its client has gone.
            atexit.register(self._analyser.close)
        self._tuning = self._analyser.tune(tuning)
        return self._analyser

    def _connect(self) -> Analyser:
        if not self._server:
            return Analyser(*self._device)
        from .rfsa_server import RemoteAnalyser

        return RemoteAnalyser(*self._device, self._server, self._session_name)

    def _disconnect(self) -> None:
        if self._analyser is not None:
            atexit.unregister(self._analyser.close)
            self._analyser.close()
        self._analyser = None
        self._is_acquiring = False

    def _change(self, **setting: float) -> None:
        # An exception in a slider's callback would end the program.
        with self._lock:
            try:
                self._tune(_checked(self._tuning._replace(**setting)))
            except (AnalyserError, ValueError) as error:
                _log.error("%s: %s; keeping the earlier setting", self._name, error)

    def _warn(self, notice: str, message: str) -> None:
        now_s = time.monotonic()
        last_message, last_s = self._last_warnings.get(notice, ("", now_s))
        if message != last_message or now_s - last_s >= _REPEAT_WARNING_S:
            self._last_warnings[notice] = message, now_s
            _log.warning("%s: %s", self._name, message, extra={"notice": notice})


def _checked(tuning: Tuning) -> Tuning:
    if not all(map(math.isfinite, tuning)) or tuning.rate_hz <= 0:
        raise ValueError("the sample rate must be above 0, and every setting a finite number")
    return tuning
