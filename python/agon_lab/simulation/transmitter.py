# SPDX-License-Identifier: GPL-3.0-or-later
"""The wanted carrier, with what a modem, an amplifier and a path do to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import waveforms
from .waveforms import Chunks, Samples, Stream, turn

HEADER_SYMBOLS, PILOT_SYMBOLS, PILOT_SPACING_SYMBOLS = 90, 36, 1440


@dataclass(frozen=True)
class Carrier:
    """Frequencies and rates are in cycles a sample."""

    modulation: str = "QPSK"  # also "OQPSK"; or "OFDM" or "FSK", which cannot be cancelled
    symbol_rate: float = 0.4
    rolloff: float = 0.25
    center: float = 0.0
    code_rate_index: int = 0
    later_modulations: tuple[tuple[int, str], ...] = ()  # each from a sample on
    frame_symbols: int = 0  # DVB-S2 framing, with a header every so many symbols
    pilots: bool = False
    filter_symbols: int = 0  # cuts the pulse to this length
    leakage: complex = 0
    image: complex = 0
    compression: complex = 0  # third-order coefficient; an imaginary part is AM to PM
    limiter: tuple[float, float] | None = None  # Rapp's model: back-off in dB, and sharpness
    echoes: tuple[tuple[float, complex], ...] = ()  # delay in symbols, and gain
    phase_walk_rad: float = 0  # standard deviation after one symbol
    phase_jitter_rad: float = 0  # white up to a tenth of the sampled band
    flutter: float = 0  # relative amplitude, changing over a few hundred symbols
    drift: float = 0  # change of `center` a sample

    @property
    def width(self) -> float:
        return self.symbol_rate * (1 + self.rolloff)

    def modulation_at(self, sample: float) -> str:
        earlier = [name for start, name in self.later_modulations if start <= sample]
        return earlier[-1] if earlier else self.modulation


def _frames(carrier: Carrier, rng: np.random.Generator) -> Iterator[Samples]:
    unit_qpsk = waveforms.random_symbols(rng, waveforms.constellation("QPSK"))
    size = carrier.frame_symbols or 4096
    after_header = np.arange(size) - HEADER_SYMBOLS
    is_framing = (after_header < 0) & bool(carrier.frame_symbols)
    if carrier.pilots:
        is_framing |= (
            after_header % (PILOT_SPACING_SYMBOLS + PILOT_SYMBOLS) >= PILOT_SPACING_SYMBOLS
        )
    sent = -int(rng.integers(size))
    while True:
        frame = np.empty(size, np.complex64)
        changes = [
            round(start * carrier.symbol_rate) - sent for start, _ in carrier.later_modulations
        ]
        for first in [0, *(change for change in changes if 0 < change < size)]:
            name = carrier.modulation_at((sent + first + 1) / carrier.symbol_rate)
            points = waveforms.constellation(name, carrier.code_rate_index)
            frame[first:] = waveforms.random_symbols(rng, points)(size - first)
        frame[is_framing] = unit_qpsk(int(is_framing.sum()))
        frame += np.complex64(carrier.image) * frame.conj() + np.complex64(carrier.leakage)
        yield frame[max(-sent, 0) :]
        sent += size


def _pulse(carrier: Carrier) -> waveforms.Response:
    ideal = waveforms.root_raised_cosine(carrier.rolloff)

    def response(frequency: NDArray[np.float64]) -> NDArray[np.inexact]:
        gains = ideal(frequency).astype(complex)
        if carrier.filter_symbols:
            time = np.fft.fftfreq(len(frequency), frequency[1] - frequency[0])
            gains = np.fft.fft(np.fft.ifft(gains) * (np.abs(time) <= carrier.filter_symbols / 2))
        echoes = (gain * np.exp(-2j * np.pi * frequency * delay) for delay, gain in carrier.echoes)
        return gains * (1 + sum(echoes))

    return response


def _baseband(carrier: Carrier, rng: np.random.Generator) -> Chunks:
    if carrier.modulation == "OFDM":
        return waveforms.ofdm(rng, carrier.width)
    if carrier.modulation == "FSK":
        return waveforms.fsk(rng, round(1.3 / carrier.symbol_rate), 0.7)
    symbols = Stream(_frames(carrier, rng))
    shape = waveforms.staggered if carrier.modulation == "OQPSK" else waveforms.shaped
    return shape(symbols.read, carrier.symbol_rate, _pulse(carrier), rng.random())


def transmit(carrier: Carrier, rng: np.random.Generator) -> Chunks:
    """The carrier at unit power."""
    baseband = Stream(_baseband(carrier, rng))
    phase = rng.random()
    if carrier.flutter:
        flutter = Stream(waveforms.band_noise(rng, 0, 0.1))
        knots = flutter.read(1).real
    for time in waveforms.positions():
        samples = baseband.read(len(time))
        if carrier.compression:
            power = np.minimum(samples.real**2 + samples.imag**2, 0.33 / abs(carrier.compression))
            samples = samples * (1 - np.complex64(carrier.compression) * power)
            samples /= np.float32(abs(1 - 1.4 * carrier.compression))
        if carrier.limiter:
            back_off_db, sharpness = map(float, carrier.limiter)
            drive = (samples.real**2 + samples.imag**2) * 10 ** (-back_off_db / 10)
            samples = samples * (1 + drive**sharpness) ** (-0.5 / sharpness)
        if carrier.flutter:
            knots = np.append(knots[-1], flutter.read(len(time) // 64).real)
            course = np.interp(time - time[0], 64 * np.arange(len(knots)), knots)
            samples = samples * (1 + np.sqrt(2) * carrier.flutter * course).astype(np.float32)
        cycles = phase + time * (carrier.center + carrier.drift / 2 * time)
        if carrier.phase_walk_rad:
            step = carrier.phase_walk_rad * np.sqrt(carrier.symbol_rate) / (2 * np.pi)
            walk = np.cumsum(rng.standard_normal(len(time), np.float32), dtype=float) * step
            cycles += walk
            phase += walk[-1]
        if carrier.phase_jitter_rad:
            knot_times = np.arange(0, len(time) + 1, 8)
            jitter = rng.standard_normal(len(knot_times)) * carrier.phase_jitter_rad / (2 * np.pi)
            cycles += np.interp(time - time[0], knot_times, jitter)
        yield samples * turn(cycles)
