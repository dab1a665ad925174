# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture of demo.py: the signal, what is left without its carrier, and the verdicts."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray
from scipy import signal

from agon_dsp import _native
from agon_dsp.recordings import Recording

CANCELLER_SAMPLES_PER_SYMBOL = 2.5
BINS = 128
COLUMN_SAMPLES = 4096
SHOWN_MHZ = 36
BOX_MARGIN_MHZ = 1.5  # or a box would hide the tone that it marks
FOUND_COLOUR, INJECTED_COLOUR, LINE_COLOUR = "#5ee6d0", "#f6c78b", "#143d59"


class Box(NamedTuple):
    """An interferer, injected or found."""

    name: str
    inr_db: float | None
    start: int
    length: int
    lower_hz: float
    upper_hz: float

    @property
    def level(self) -> str:
        return "" if self.inr_db is None else f"{self.inr_db:+.1f} dB"

    def span_ms(self, rate_hz: float) -> tuple[float, float]:
        return 1e3 * self.start / rate_hz, 1e3 * (self.start + self.length) / rate_hz

    def shares_time_with(self, other: "Box") -> bool:
        """Whether more than half of the longer one lies in the shorter."""
        stop = min(self.start + self.length, other.start + other.length)
        return stop - max(self.start, other.start) > max(self.length, other.length) / 2


def draw(
    recording: Recording,
    carrier: dict[str, Any],
    injected: list[Box],
    found: list[Box],
    snapshots: list[dict[str, Any]],
) -> Figure:
    rate_hz = recording.sample_rate_hz
    figure = Figure(figsize=(12, 8.5), dpi=130, layout="constrained")
    figure.suptitle(
        f"Interference under a {carrier['symbol_rate'] / 1e6:g} MBd {carrier['modulation']} "
        f"carrier at C/N {carrier['cnr_db']:g} dB",
        fontsize=15,
        fontweight="bold",
    )
    received, residual, verdicts = figure.subplots(3, sharex=True, height_ratios=[3, 3.6, 1.7])
    received.set_title("As received: the carrier hides the interferers", loc="left")
    residual.set_title("With the carrier cancelled; boxes are the events found", loc="left")
    verdicts.set_title("Probability of interference; shaded is what was injected", loc="left")
    _draw_spectrograms(received, residual, recording, carrier["cnr_db"])
    for event in found:
        _draw_event(residual, event, rate_hz)
    _draw_verdicts(verdicts, snapshots, injected, rate_hz)
    return figure


def _spectrogram(samples: NDArray[np.complex64]) -> NDArray[np.float32]:
    """Power, as [frequency from the lowest, column]."""
    frames = samples.reshape(-1, COLUMN_SAMPLES)
    _, powers = signal.welch(frames, nperseg=BINS, return_onesided=False, detrend=False)
    return np.fft.fftshift(powers, axes=1).T


def _draw_spectrograms(received: Axes, residual: Axes, recording: Recording, cnr_db: float) -> None:
    rate_hz = recording.sample_rate_hz
    canceller = _native.Canceller(rate_hz, keep_samples=True)
    snapshots = [each for each in canceller.feed(recording.read(), last=True) if each.measured]
    last = snapshots[-1]
    half_band = CANCELLER_SAMPLES_PER_SYMBOL * last.symbol_rate / 2
    lowest_bin_edge = last.center - half_band * (1 + 1 / BINS)
    extent = (
        1e3 * snapshots[0].start / rate_hz,
        1e3 * (last.start + last.count) / rate_hz,
        lowest_bin_edge * rate_hz / 1e6,
        (lowest_bin_edge + 2 * half_band) * rate_hz / 1e6,
    )
    before = _spectrogram(np.concatenate([each.signal for each in snapshots]))
    after = _spectrogram(np.concatenate([each.residual for each in snapshots]))
    floor = np.median(after)
    for axes, powers, highest_db in ((received, before, cnr_db + 6), (residual, after, 12)):
        image = axes.imshow(
            10 * np.log10(powers / floor),
            cmap="magma",
            vmin=-1,
            vmax=highest_db,
            extent=extent,
            origin="lower",
            aspect="auto",
        )
        axes.set(ylim=(-SHOWN_MHZ, SHOWN_MHZ), ylabel="Frequency (MHz)")
        axes.figure.colorbar(image, ax=axes, label="dB over the noise", pad=0.01)


def _draw_event(axes: Axes, event: Box, rate_hz: float) -> None:
    start_ms, stop_ms = event.span_ms(rate_hz)
    lower_mhz = event.lower_hz / 1e6 - BOX_MARGIN_MHZ
    upper_mhz = event.upper_hz / 1e6 + BOX_MARGIN_MHZ
    size = (stop_ms - start_ms, upper_mhz - lower_mhz)
    axes.add_patch(Rectangle((start_ms, lower_mhz), *size, fill=False, color=FOUND_COLOUR, lw=1.5))
    axes.text(
        (start_ms + stop_ms) / 2,
        min(upper_mhz + 1, SHOWN_MHZ - 5),
        f"{event.name} {event.level}",
        color=FOUND_COLOUR,
        fontweight="bold",
        ha="center",
        va="bottom",
    )


def _draw_verdicts(
    axes: Axes, snapshots: list[dict[str, Any]], injected: list[Box], rate_hz: float
) -> None:
    for truth in injected:
        span_ms = truth.span_ms(rate_hz)
        axes.axvspan(*span_ms, color=INJECTED_COLOUR, alpha=0.6, lw=0)
        label = f"{truth.name}\n{truth.level}"
        axes.text(sum(span_ms) / 2, 0.45, label, ha="center", va="center")
    edges = [each["sample_start"] for each in snapshots]
    edges.append(edges[-1] + snapshots[-1]["sample_count"])
    # A snapshot that was not judged has no probability, and leaves a hole in the line.
    probabilities = np.array([each["probability"] for each in snapshots], float)
    axes.stairs(
        probabilities, 1e3 * np.array(edges) / rate_hz, baseline=None, color=LINE_COLOUR, lw=1.8
    )
    axes.set(xlabel="Time (ms)", ylabel="Probability", ylim=(-0.05, 1.08), yticks=[0, 0.5, 1])
    axes.spines[["top", "right"]].set_visible(False)
