# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's plots. Each only draws what it is given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt5 import QtCore, QtGui, QtWidgets

from . import theme
from .history import COLUMNS, History
from .wording import frequency_unit

_AXIS_WIDTH = 104  # pixels, alike so that the time axes line up
_LEAST_COLOUR_RANGE_DB = 10
# Of the picture's height; a tight box would hide the tone that it marks.
_BOX_MARGIN = 0.02


class Mark(NamedTuple):
    """An event on the time-frequency picture, in samples and hertz."""

    start: float
    stop: float
    lower_hz: float
    upper_hz: float
    text: str


class Plot(pg.PlotWidget):
    def __init__(self, title: str = "", left: str = "") -> None:
        super().__init__(background=theme.BACKGROUND, enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.disableAutoRange()
        if title:
            self.setTitle(title, color=theme.TEXT, size=f"{theme.FONT_PIXELS + 1}px")
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setFont(_font())
            axis.label.setFont(_font())
            axis.enableAutoSIPrefix(False)
            axis.setPen("#4a5566")
            axis.setTextPen(theme.DIM_TEXT)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1, tickFont=_font())
        self.getAxis("left").setLabel(left)
        self.getAxis("left").setWidth(_AXIS_WIDTH)

    def write_ticks_in(self, side: str, scale: float, unit: str) -> None:
        """With all their digits: pyqtgraph writes 11700.05 MHz and its neighbours as 11700.1."""
        axis = self.getAxis(side)
        axis.tickStrings = lambda values, *_: [f"{v / scale + 0:.10g} {unit}" for v in values]

    def show_band(self, side: str, band_hz: tuple[float, float]) -> None:
        scale, unit = frequency_unit(max(map(abs, band_hz)))
        self.write_ticks_in(side, scale, unit)
        self.setRange(**{"xRange" if side == "bottom" else "yRange": band_hz}, padding=0)


class SpectrumPlot(Plot):
    def __init__(self, title: str, upper_name: str, lower_name: str) -> None:
        super().__init__(
            f'{title} <b style="color: {theme.RECEIVED}">{upper_name}</b> and '
            f'<b style="color: {theme.RESIDUAL}">{lower_name}</b>',
            "dB",
        )
        self.upper = self.plot(pen=theme.RECEIVED, antialias=True)
        self.lower = self.plot(pen=theme.RESIDUAL, brush=theme.RESIDUAL + "40", antialias=True)
        self.event_band = pg.LinearRegionItem(
            movable=False, brush=theme.EVENT + "20", pen=theme.EVENT + "90"
        )
        self.event_band.hide()
        self.addItem(self.event_band)
        self._band_hz = self._range_db = (np.nan, np.nan)

    def draw(
        self,
        band_hz: tuple[float, float],
        frequencies_hz: NDArray[np.floating],
        upper_db: NDArray[np.floating],
        lower_db: NDArray[np.floating],
    ) -> None:
        known = np.isfinite(upper_db) & np.isfinite(lower_db)
        frequencies_hz, upper_db, lower_db = frequencies_hz[known], upper_db[known], lower_db[known]
        if not known.any():
            self.upper.clear()
            self.lower.clear()
            return
        if band_hz != self._band_hz:
            self._band_hz = band_hz
            self.show_band("bottom", band_hz)
        # The axis moves only when it must, so that a change in the trace is seen as one.
        wanted_db = (np.percentile(lower_db, 10) - 4, max(upper_db.max() + 4, lower_db.min() + 14))
        if not np.allclose(wanted_db, self._range_db, 0, 3):
            self._range_db = wanted_db
            self.setYRange(*map(float, wanted_db), padding=0)
        self.upper.setData(frequencies_hz, upper_db)
        self.lower.setData(frequencies_hz, lower_db, fillLevel=self._range_db[0])

    def mark(self, event: Mark | None) -> None:
        self.event_band.setVisible(event is not None)
        if event:
            self.event_band.setRegion((event.lower_hz, event.upper_hz))


class TimeFrequencyPlot(Plot):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.hideAxis("bottom")
        self.picture = pg.ImageItem(colorMap="magma", axisOrder="col-major")
        self.addItem(self.picture)
        self.boxes: list[tuple[QtWidgets.QGraphicsRectItem, pg.TextItem]] = []
        self._band_hz = (np.nan, np.nan)

    def draw(self, history: History, marks: Sequence[Mark]) -> None:
        sample_db = history.picture_db[::3, ::2]
        if not (sample_db := sample_db[np.isfinite(sample_db)]).size:
            self.picture.clear()
        else:
            low_db, high_db = np.percentile(sample_db, [15, 99.9])
            levels = low_db, max(high_db, low_db + _LEAST_COLOUR_RANGE_DB)
            self.picture.setImage(history.picture_db, levels=levels)
        if np.isnan(history.band_hz).any():
            return
        if history.band_hz != self._band_hz:
            self._band_hz = history.band_hz
            self.show_band("left", history.band_hz)
        self.setXRange(*history.span, padding=0)
        if sample_db.size:
            self.picture.setRect(_rectangle(*history.span, *history.band_hz))
        self._draw_marks(history, marks)

    def _draw_marks(self, history: History, marks: Sequence[Mark]) -> None:
        while len(self.boxes) < len(marks):
            box, label = QtWidgets.QGraphicsRectItem(), pg.TextItem(color=theme.EVENT)
            box.setPen(pg.mkPen(theme.EVENT))
            label.setFont(_font())
            label.fill = pg.mkBrush(theme.BACKGROUND + "b0")
            self.boxes.append((box, label))
            self.addItem(box)
            self.addItem(label)
        for index, (box, label) in enumerate(self.boxes):
            box.setVisible(index < len(marks))
            label.setVisible(index < len(marks))
        (first, end), (low_hz, high_hz) = history.span, history.band_hz
        margin_hz = _BOX_MARGIN * (high_hz - low_hz)
        labelled: list[QtCore.QRectF] = []
        for mark, (box, label) in zip(reversed(marks), self.boxes, strict=False):
            lower_hz = max(mark.lower_hz - margin_hz, low_hz + margin_hz / 2)
            upper_hz = min(mark.upper_hz + margin_hz, high_hz - margin_hz / 2)
            start = max(mark.start, first)
            box.setRect(_rectangle(start, mark.stop, lower_hz, upper_hz))
            is_at_top = upper_hz > high_hz - 8 * margin_hz
            is_at_right = start > end - (end - first) / 6
            label.setAnchor((is_at_right, not is_at_top))
            label.setText(mark.text)
            label.setPos(mark.stop if is_at_right else start, upper_hz)
            # Where two would overlap, the newer is kept.
            place = label.sceneBoundingRect()
            if any(map(place.intersects, labelled)):
                label.hide()
            else:
                labelled.append(place)


class TrendPlot(Plot):
    def __init__(self, label: str, colour: str, limits: tuple[float, float], is_last: bool) -> None:
        """The axis shows ``limits``, and more if the values need it."""
        super().__init__(left=label)
        self.write_ticks_in("bottom", 1, "s")
        self.curve = self.plot(pen=colour, connect="finite")
        self.getAxis("bottom").setStyle(showValues=is_last)
        self.getAxis("left").setStyle(hideOverlappingLabels=False)
        self._limits = limits

    def draw(self, history: History, values: NDArray[np.float64]) -> None:
        edges_s = np.linspace(*history.span, COLUMNS + 1) / history.rate_hz
        self.curve.setData(np.repeat(edges_s, 2)[1:-1], np.repeat(values, 2))
        shown = np.append(values, self._limits)
        self.setXRange(edges_s[0], edges_s[-1], padding=0)
        self.setYRange(np.nanmin(shown), np.nanmax(shown), padding=0.12)


class ConstellationPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Constellation")
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setAspectLocked()
        self.setRange(xRange=(-1.5, 1.5), yRange=(-1.5, 1.5))
        for angle in (0, 90):
            self.addItem(pg.InfiniteLine(0, angle, pen="#303a49"))
        self.points = pg.ScatterPlotItem(size=3, pen=None, brush=theme.RECEIVED + "90")
        self.addItem(self.points)

    def draw(self, symbols: NDArray[np.complex64]) -> None:
        self.points.setData(symbols.real, symbols.imag)


class LabelPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Probability of each label")
        self.getAxis("left").setWidth(None)
        self.invertY()
        self.setXRange(0, 1, padding=0.04)
        self.bars = pg.BarGraphItem(x0=0, y=[0], height=0.6, width=[0], pen=(0, 0, 0, 0))
        self.addItem(self.bars)

    def draw(self, probabilities: Mapping[str, float], present: Sequence[str]) -> None:
        self.bars.setVisible(bool(probabilities))
        if probabilities:
            names = [name.replace("_", " ") for name in probabilities]
            colours = [theme.ALARM if name in present else theme.DIM_TEXT for name in probabilities]
            widths = list(probabilities.values())
            self.bars.setOpts(y=np.arange(len(names)), width=widths, brushes=colours)
            self.getAxis("left").setTicks([list(enumerate(names))])
            self.setYRange(-0.5, len(names) - 0.5, padding=0)


def _font() -> QtGui.QFont:
    """What is drawn in a plot takes no font from the style sheet."""
    font = QtGui.QFont()
    font.setPixelSize(theme.FONT_PIXELS)
    return font


def _rectangle(left: float, right: float, bottom: float, top: float) -> QtCore.QRectF:
    return QtCore.QRectF(left, bottom, right - left, top - bottom)
