# SPDX-License-Identifier: GPL-3.0-or-later
"""NI TDMS files."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from nptdms.timestamp import TdmsTimestamp
from numpy.typing import NDArray

from .dataset import MAX_CHANNELS, Capture, Dataset
from .errors import RecordingError
from .sample_format import SampleFormat, convert
from .tdms_file import Channel, Properties, Values, channels_of
from .tdms_signals import choose_signal, name_of

_PIECE_SAMPLES = 1 << 16
_SECONDS_FROM_1904_TO_1970 = 2_082_844_800
# Writers that go through microseconds cut each stamp short.
_TIME_RESOLUTION_S = Fraction(2, 10**6)

# Only NI_RF_IQRate is in NI's own files; the rest are what people call the driver's settings.
_RATE_NAME = re.compile(r"(nirf)?(iq|sample|sampling)rate(hz)?")
_CENTER_NAME = re.compile(r"(nirf)?(iq)?(carrier|center|centre)frequency(hz)?")


@dataclass(frozen=True)
class TdmsDataset(Dataset):
    """Its captures have no byte offsets: ``parts`` know where the values lie."""

    parts: tuple[Values, ...] = ()
    values_a_sample: int = 1
    length: int = 0

    @property
    def sample_count(self) -> int:
        return self.length

    def read_into(self, file_position: int, channel: int, out: NDArray[np.complex64]) -> None:
        with self.path.open("rb") as file:
            for first in range(0, len(out), _PIECE_SAMPLES):
                piece = out[first : first + _PIECE_SAMPLES]
                position = (file_position + first) * self.values_a_sample
                targets = (piece.real, piece.imag)
                for part, target in zip(self.parts, targets, strict=False):
                    values = part.read(file, position, len(piece) * self.values_a_sample)
                    if values.dtype.kind == "c":
                        convert(values.view(values.real.dtype), piece.view(np.float32))
                    else:
                        convert(values, target if len(values) == len(piece) else piece.view("f4"))
                if not self.sample_format.is_complex:
                    piece.imag = 0


def read_tdms(path: Path, sample_format: SampleFormat | None, wanted: int | str | None) -> Dataset:
    """The file knows its types, so ``sample_format`` can only say that one channel is real."""
    channels = channels_of(path)
    if len(channels) > MAX_CHANNELS:
        raise RecordingError(f"it has {len(channels)} channels; the limit is {MAX_CHANNELS}")
    signal = choose_signal(channels, wanted)
    first = signal[0]
    is_one_real_channel = len(signal) == 1 and first.dtype.kind != "c"
    is_real = sample_format is not None and not sample_format.is_complex
    if is_real and not is_one_real_channel:
        raise RecordingError(f"{name_of(signal)!r} is IQ, not real; leave out --format")
    values_a_sample = 2 if is_one_real_channel and not is_real else 1
    number = np.empty(0, first.dtype).real.dtype
    return TdmsDataset(
        container="tdms",
        path=path,
        sample_format=SampleFormat(not is_real, number.kind, 8 * number.itemsize),
        channel_count=1,
        sample_rate_hz=_rate_hz(first.properties, values_a_sample),
        captures=tuple(_captures(first, values_a_sample)),
        end_byte=path.stat().st_size,
        channel_name=name_of(signal),
        parts=tuple(channel.values() for channel in signal),
        values_a_sample=values_a_sample,
        length=min(channel.value_count for channel in signal) // values_a_sample,
    )


def _rate_hz(properties: Properties, values_a_sample: int) -> float | None:
    if rate_hz := _number_named(properties, _RATE_NAME):
        return rate_hz
    # In an interleaved channel, LabVIEW's increment could be that of values or of samples.
    period_s = _number(properties.get("dt")) or (
        _number(properties.get("wf_increment")) if values_a_sample == 1 else None
    )
    # 1 is what LabVIEW writes when it was told nothing.
    return float(f"{1 / period_s:.12g}") if period_s and period_s != 1 else None


def _captures(channel: Channel, values_a_sample: int) -> Iterator[Capture]:
    """A new one wherever the writer changed the channel's start time or centre."""
    stated = Capture(0, 0, *_center_and_time(channel.properties), _TIME_RESOLUTION_S)
    by_position: dict[int, Capture] = {}
    so_far: Properties = {}
    for position, written in channel.property_writes():
        so_far |= written
        if position == 0 or (position < channel.value_count and by_position):
            center_hz, time_s = _center_and_time(channel.properties | so_far)
            start = position // values_a_sample
            by_position[start] = replace(
                stated, sample_start=start, center_hz=center_hz, unix_time_s=time_s
            )
    earlier = None
    for capture in by_position.values() or [stated]:
        if earlier is None or capture.unix_time_s != earlier.unix_time_s:
            yield capture
        elif capture.center_hz != earlier.center_hz:
            yield replace(capture, unix_time_s=None)
        earlier = capture


def _center_and_time(properties: Properties) -> tuple[float | None, Fraction | None]:
    stamp, time_s = properties.get("wf_start_time"), None
    # Without a clock, LabVIEW writes the first second of 1904.
    if isinstance(stamp, TdmsTimestamp) and stamp.seconds > _SECONDS_FROM_1904_TO_1970:
        time_s = Fraction(int(stamp.second_fractions), 2**64)
        time_s += int(stamp.seconds) - _SECONDS_FROM_1904_TO_1970
        time_s += Fraction(_number(properties.get("wf_start_offset")) or 0)
    return _number_named(properties, _CENTER_NAME), time_s


def _number_named(properties: Properties, pattern: re.Pattern[str]) -> float | None:
    for name, value in reversed(properties.items()):
        if pattern.fullmatch(re.sub(r"[\W_]", "", name.lower())) and _number(value):
            return _number(value)
    return None


def _number(value: object) -> float | None:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    return float(value) if is_number else None  # type: ignore[arg-type]
