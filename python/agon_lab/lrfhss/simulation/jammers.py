# SPDX-License-Identifier: GPL-3.0-or-later
"""The seven interferers. With `varied`, each is drawn from wider ranges than the benchmark's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from agon_lab.lrfhss.simulation.air import Air, Box, Times, amplitude_of, quick_noise
from agon_lab.lrfhss.simulation.frame import STEP_HZ
from agon_lab.lrfhss.simulation.uplink import Hop
from agon_lab.simulation.waveforms import turn

# Annotations and overlaps need a width. This is that of a tone in a 33 ms window.
TONE_WIDTH_HZ = 92.0
_SWEEP_BOXES_A_PERIOD = 16


@dataclass(frozen=True)
class Jammer:
    label: str
    inr_db: float  # averaged from its start to its end
    start_s: float = 0.0
    end_s: float = math.inf
    drift_hz_per_s: float = 0.0


def add_jammer(
    air: Air, jammer: Jammer, followed: Sequence[Hop], rng: np.random.Generator, varied: bool
) -> list[Box]:
    """Returns where it is. Reactive ones chase the hops in `followed`."""
    jammer = replace(jammer, end_s=min(jammer.end_s, air.duration_s))
    return getattr(_Painter(air, jammer, followed, rng, varied), jammer.label)()


@dataclass
class _Painter:
    """A method for each label."""

    air: Air
    jammer: Jammer
    followed: Sequence[Hop]
    rng: np.random.Generator
    varied: bool

    def __post_init__(self) -> None:
        self.span, self.start_s = self.air.during(self.jammer.start_s, self.jammer.end_s)
        self.end_s = self.jammer.end_s
        self.amplitude = amplitude_of(self.jammer.inr_db)
        self.drift_hz = self.jammer.drift_hz_per_s * (self.end_s - self.start_s)

    def tone(self) -> list[Box]:
        return self._steady_tones(1)

    def multitone(self) -> list[Box]:
        return self._steady_tones(int(self.rng.integers(3, 11 if self._sometimes(0.2) else 9)))

    def band(self) -> list[Box]:
        share = self._draw((0.05, 0.3), (0.04, 0.4))
        if self._sometimes(0.2):
            share = self.rng.choice([self.rng.uniform(0.007, 0.04), self.rng.uniform(0.4, 0.7)])
        lower_hz, upper_hz = self._place(share)
        noise = self.air.band_noise(lower_hz, upper_hz, len(self.span), self.rng)
        if self.drift_hz:
            centred = replace(self.air, offset_hz=0, duration_s=0)
            noise *= centred.modulated(self._drift_cycles, self.start_s, len(self.span))
        self.span += self.amplitude * noise
        return [self._drifting_box(lower_hz, upper_hz)]

    def sweep(self) -> list[Box]:
        ends_hz = self._place(self._draw((0.3, 1), (0.2, 1)))
        from_hz, to_hz = ends_hz[:: self.rng.choice([-1, 1])]
        period_s, phase = self._draw((0.1, 1), (0.08, 1.3)), self.rng.random()
        turns_back = self._sometimes(0.1)  # a triangle: every other period runs the other way
        since_s = np.arange(len(self.span)) / self.air.rate_hz
        along = since_s / period_s + phase
        whole = np.floor(along)
        along -= whole
        bend = along * along
        if turns_back:
            bend = np.where(whole % 2, 2 * along - bend, bend)
        cycles = (bend + whole) * ((to_hz - from_hz) * period_s / 2)
        drift_hz = self.jammer.drift_hz_per_s / 2 * since_s
        self.span += self.amplitude * turn(
            cycles + (from_hz + self.air.offset_hz + drift_hz) * since_s
        )

        boxes, parts = [], _SWEEP_BOXES_A_PERIOD
        for part in range(math.ceil(((self.end_s - self.start_s) / period_s + phase) * parts)):
            start_s = self.start_s + (part / parts - phase) * period_s
            step = (~part if turns_back and part // parts % 2 else part) % parts
            edges_hz = sorted(from_hz + (to_hz - from_hz) * (step + i) / parts for i in (0, 1))
            boxes.append(Box(start_s, start_s + period_s / parts, *edges_hz))
        return self._clipped(boxes)

    def pulse(self) -> list[Box]:
        period_s = self._draw((0.05, 0.5), (0.04, 0.6))
        length_s = period_s * self._draw((0.05, 0.3), (0.03, 0.4))
        half_hz = self.air.bandwidth_hz / 2
        starts_s = np.arange(self.start_s - period_s * self.rng.random(), self.end_s, period_s)
        if self.jammer.inr_db > -15 and self._sometimes(0.15):  # weaker ones need their rhythm
            starts_s += self.rng.uniform(0, period_s - length_s, len(starts_s))
        boxes = self._clipped([Box(t, t + length_s, -half_hz, half_hz) for t in starts_s.tolist()])
        amplitude, in_channel_only = self._burst_amplitude(boxes), self._sometimes(0.15)
        for box in boxes:
            span, _ = self.air.during(box.start_s, box.end_s)
            span += amplitude * (
                self.air.band_noise(-half_hz, half_hz, len(span), self.rng)
                if in_channel_only
                else quick_noise(self.rng, len(span))
            )
        return boxes

    def reactive_tone(self) -> list[Box]:
        return self._chase(np.zeros(1))

    def reactive_comb(self) -> list[Box]:
        reach = int(self.rng.integers(1, 5 if self._sometimes(0.2) else 4))
        steps = self.rng.uniform(1.8, 7.5) if self._sometimes(0.4) else self.rng.integers(2, 8)
        return self._chase(np.arange(-reach, reach + 1) * steps * STEP_HZ)

    def _steady_tones(self, count: int) -> list[Box]:
        frequencies_hz: np.ndarray = self.rng.uniform(-0.5, 0.5, count) * self.air.bandwidth_hz
        if count > 1 and self._sometimes(0.15):
            frequencies_hz = np.linspace(*self._place(self.rng.uniform(0.03, 1)), count)
        amplitudes = turn(self.rng.random(count)) * (self.amplitude / math.sqrt(count))
        if self._sometimes(0.15):
            amplitudes *= 10 ** self.rng.uniform(-0.04, 0.04, count)
        wobble_hz = self.rng.uniform(0, 25) * self._sometimes(0.15)
        if self.drift_hz or wobble_hz:
            rate = 2 * np.pi * self.rng.uniform(0.2, 3)
            carrier = self.air.modulated(
                lambda times_s: (
                    self._drift_cycles(times_s) + wobble_hz / rate * np.sin(rate * times_s)
                ),
                self.start_s,
                len(self.span),
            )
            if self._sometimes(0.15):
                first, last = self.rng.uniform(0.5, 1.4, 2)
                carrier *= np.linspace(first, last, len(carrier), dtype=np.float32)
            self.span += carrier * self.air.tones(frequencies_hz, amplitudes, len(self.span))
        else:
            self.span += self.air.tones(
                frequencies_hz + self.air.offset_hz, amplitudes, len(self.span)
            )
        half_hz = TONE_WIDTH_HZ / 2
        return [
            self._drifting_box(each - half_hz, each + half_hz) for each in frequencies_hz.tolist()
        ]

    def _chase(self, teeth_hz: np.ndarray) -> list[Box]:
        delay_s = self._draw((0.01, 0.05), (0.002, 0.06))
        overrun_s = 0 if self._sometimes(0.3) else delay_s
        hops = [hop for hop in self.followed if self.air.holds(hop.nominal_hz + hop.doppler_hz)]
        if self._sometimes(0.1):  # it knows the hop sequence, but has a Doppler shift of its own
            error_hz = self.rng.choice([300, 20e3]) * self.rng.uniform(-1, 1)
            hops = [replace(hop, doppler_hz=hop.doppler_hz + error_hz) for hop in hops]
        if self._sometimes(0.3):
            hops = [replace(hop, drift_hz_per_s=0) for hop in hops]
        phases = turn(self.rng.random((len(hops), len(teeth_hz))).ravel()).reshape(
            -1, len(teeth_hz)
        )
        if self._sometimes(0.3):
            phases[:] = 1

        reach_hz, chased = teeth_hz[-1] + TONE_WIDTH_HZ / 2, []
        for hop, hop_phases in zip(hops, phases, strict=True):
            center_hz = hop.nominal_hz + hop.doppler_hz
            times_s = (hop.start_s + delay_s, hop.end_s + overrun_s)
            for box in self._clipped([Box(*times_s, center_hz - reach_hz, center_hz + reach_hz)]):
                chased.append((hop, hop_phases, box))
        boxes = [box for _, _, box in chased]
        amplitude = self._burst_amplitude(boxes) / math.sqrt(len(teeth_hz))
        for hop, hop_phases, box in chased:
            span, first_s = self.air.during(box.start_s, box.end_s)
            carrier = self.air.modulated(hop.carrier_cycles, first_s, len(span))
            span += carrier * self.air.tones(teeth_hz, amplitude * hop_phases, len(span))
        return boxes

    def _sometimes(self, share: float) -> bool:
        return self.varied and self.rng.random() < share

    def _draw(self, benchmark: tuple[float, float], wider: tuple[float, float]) -> float:
        return self.rng.uniform(*(wider if self.varied else benchmark))

    def _place(self, share: float) -> tuple[float, float]:
        """The edges of that share of the channel, anywhere inside it."""
        lower = self.rng.uniform(-0.5, 0.5 - share)
        return lower * self.air.bandwidth_hz, (lower + share) * self.air.bandwidth_hz

    def _drift_cycles(self, times_s: Times) -> Times:
        return self.jammer.drift_hz_per_s / 2 * (times_s - self.start_s) ** 2

    def _drifting_box(self, lower_hz: float, upper_hz: float) -> Box:
        edges_hz = (lower_hz + min(self.drift_hz, 0), upper_hz + max(self.drift_hz, 0))
        return Box(self.start_s, self.end_s, *edges_hz)

    def _clipped(self, boxes: Sequence[Box]) -> list[Box]:
        cut = (
            box._replace(start_s=max(box.start_s, self.start_s), end_s=min(box.end_s, self.end_s))
            for box in boxes
        )
        return [box for box in cut if box.end_s - box.start_s > 2 / self.air.rate_hz]

    def _burst_amplitude(self, boxes: Sequence[Box]) -> float:
        on_s = sum(box.end_s - box.start_s for box in boxes)
        # A sliver of a burst must not get the energy of a whole record.
        return self.amplitude / math.sqrt(max(on_s / (self.end_s - self.start_s), 0.025))
