# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs between the two detectors: where spectra come from, and the plot beside them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .history import COLUMNS, History, decibels
from .plots import ConstellationPlot, LabelPlot, SpectrumPlot, TimeFrequencyPlot
from .tap import FRAME_SAMPLES, FrameTap
from .wording import Record

_NEWEST_SPECTRUM_WEIGHT = 0.25
# One snapshot is fetched a frame, and stands for those since the last: but for no more of the
# picture than this, as when a file is played faster than real time.
_MOST_COLUMNS_A_SNAPSHOT = COLUMNS // 40
_RECENT_S = 2
_SHOWN_CHANNEL_WIDTHS = (-0.7, 0.7)  # Doppler takes hops out of their channel


class CarrierView:
    """Of an ``interference_monitor``."""

    def __init__(self, monitor: Any) -> None:
        self.spectrum = SpectrumPlot("Spectrum", "as received", "with the carrier cancelled")
        self.time_frequency = TimeFrequencyPlot("Under the carrier, with events boxed")
        self.side = ConstellationPlot()
        self._monitor = monitor
        self._samples_in = self._painted_to = 0
        self._smoothed: NDArray[np.float64] = np.empty(0)
        self._smoothed_for: tuple[Any, ...] = ()

    def follow(self, history: History, status: Record, tuning: Record) -> bool:
        """Draw what is new, add it to ``history``, and return whether there was any."""
        if status["samples_in"] == self._samples_in or (view := self._monitor.view()) is None:
            return False
        self._samples_in = status["samples_in"]
        longest = max(view["sample_count"], _MOST_COLUMNS_A_SNAPSHOT * history.column_samples)
        end = view["sample_start"] + view["sample_count"]
        history.scroll_to(end)
        columns = history.columns(max(self._painted_to, end - longest), end)
        self._painted_to = end
        history.probability[columns] = status["probability"]
        history.inr_db[columns] = status["inr_db"]

        frequencies_hz = view["frequency_hz"]
        powers = 10 ** (np.array([view["spectrum_db"], view["residual_db"]], float) / 10)
        history.show_band(frequencies_hz[0], frequencies_hz[-1])
        history.paint(columns, frequencies_hz, powers[1])

        subject = (history.band_hz, view["locked"], powers.shape)
        if subject == self._smoothed_for and np.isfinite(self._smoothed).all():
            powers += (1 - _NEWEST_SPECTRUM_WEIGHT) * (self._smoothed - powers)
        self._smoothed, self._smoothed_for = powers, subject
        self.spectrum.draw(history.band_hz, frequencies_hz, *decibels(powers))
        self.spectrum.lower.setVisible(view["locked"])
        self.side.draw(view["symbols"])
        return True


class UplinkView:
    """Of an ``lrfhss_recognizer``, which cancels nothing."""

    def __init__(self, tap: FrameTap) -> None:
        self.spectrum = SpectrumPlot(f"Spectrum of the last {_RECENT_S} s:", "peak", "mean")
        self.time_frequency = TimeFrequencyPlot("As received, with events boxed")
        self.side = LabelPlot()
        self._tap = tap
        self._rate_hz, self._painted_to = 0.0, 0
        self._window = np.hanning(FRAME_SAMPLES).astype(np.float32)
        self._window /= np.linalg.norm(self._window)

    def follow(self, history: History, status: Record, tuning: Record) -> bool:
        if history.rate_hz != self._rate_hz:
            self._rate_hz = history.rate_hz
            self._tap.set_rate(history.rate_hz)
        if frames := self._tap.take_frames():
            self._draw_frames(history, frames, tuning)
        for record in (records := list(self._tap.take_records("results"))):
            end = record["sample_start"] + record["sample_count"]
            history.probability[history.columns(record["sample_start"], end)] = record.get(
                "probability"
            )
            if record["type"] == "record":
                self.side.draw(record["probabilities"] or {}, record["labels"] or ())
        return bool(frames or records)

    def _draw_frames(
        self, history: History, frames: list[NDArray[np.complex64]], tuning: Record
    ) -> None:
        center_hz = tuning["center_hz"] or 0
        offsets_hz = np.fft.fftshift(np.fft.fftfreq(FRAME_SAMPLES, 1 / history.rate_hz))
        band_hz = tuning["offset_hz"] + tuning["bandwidth_hz"] * np.array(_SHOWN_CHANNEL_WIDTHS)
        band_hz = np.clip(band_hz, offsets_hz[0], offsets_hz[-1])
        if band_hz[0] == band_hz[1]:  # the rate has fallen, and the channel is not sampled
            band_hz = offsets_hz[[0, -1]]
        history.show_band(*(center_hz + band_hz))

        # Frames come evenly, so they are spread over what has passed since the last.
        end = tuning["first_sample"] + self._tap.position
        history.scroll_to(end)
        columns = range(COLUMNS)[
            history.columns(max(self._painted_to, tuning["first_sample"]), end)
        ]
        self._painted_to = end
        for index, column in enumerate(columns):
            first, last = (each * len(frames) // len(columns) for each in (index, index + 1))
            powers = self._mean_power(frames[first : max(last, first + 1)])
            history.paint(slice(column, column + 1), center_hz + offsets_hz, powers)

        recent_db = history.picture_db[history.columns(end - _RECENT_S * history.rate_hz, end)]
        if len(recent_db := recent_db[np.isfinite(recent_db).any(axis=1)]):
            mean_db = decibels(np.mean(10 ** (recent_db / 10), axis=0))
            rows_hz = np.linspace(*history.band_hz, len(mean_db))
            self.spectrum.draw(history.band_hz, rows_hz, recent_db.max(axis=0), mean_db)

    def _mean_power(self, frames: list[NDArray[np.complex64]]) -> NDArray[np.floating]:
        with np.errstate(all="ignore"):  # NaN in the stream leaves a blank column
            return np.fft.fftshift(np.mean(np.abs(np.fft.fft(frames * self._window)) ** 2, axis=0))
