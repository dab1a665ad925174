# SPDX-License-Identifier: GPL-3.0-or-later
"""Which channels of a TDMS file are IQ. The format does not say; types, names and NI's marks do."""

import re
from collections.abc import Sequence

from .errors import RecordingError
from .tdms_file import Channel

# One channel that is complex or holds I, Q, I, Q, ..., or two: I and Q.
Signal = tuple[Channel, ...]

_Q_WORD_BY_I_WORD = {
    "i": "q",
    "re": "im",
    "real": "imag",
    "inphase": "quadrature",
    "idata": "qdata",
}
_MOST_NAMES_SHOWN = 8


def name_of(signal: Signal) -> str:
    return ",".join(channel.full_name for channel in signal)


def choose_signal(channels: Sequence[Channel], wanted: int | str | None) -> Signal:
    """``wanted`` counts among the signals that are marked as IQ, or names any."""
    if not channels:
        raise RecordingError("it holds no samples: no channel has numbers in it")
    signals = _marked_signals(channels)
    if wanted is None and len(signals) == 1:
        return signals[0]
    if isinstance(wanted, int) and 0 <= wanted < len(signals):
        return signals[wanted]
    if wanted is not None:
        return _named_signal(channels, signals, str(wanted))
    if signals:
        raise RecordingError(
            f"it has {len(signals)} IQ signals; give --channel (0 to {len(signals) - 1}, "
            f"or a name): {_listed([signal[0] for signal in signals])}"
        )
    raise RecordingError(
        "no channel is marked as IQ; give --channel NAME for one that holds I, Q, I, Q, ... "
        f"or --channel I_NAME,Q_NAME for two. It has {_listed(channels)}"
    )


def _marked_signals(channels: Sequence[Channel]) -> list[Signal]:
    real_by_words = {
        (each.group, _words(each.name)): each for each in channels if each.dtype.kind != "c"
    }
    signals: list[Signal] = []
    for channel in channels:
        layout = str(channel.properties.get("NI_RF_WaveformType"))
        if channel.dtype.kind == "c" or layout.lower().startswith("interleaved"):
            signals.append((channel,))
            continue
        words = _words(channel.name)
        for place, word in enumerate(words):
            q_words = (*words[:place], _Q_WORD_BY_I_WORD.get(word, ""), *words[place + 1 :])
            if partner := real_by_words.get((channel.group, q_words)):
                signals.append((channel, partner))
                break
    return signals


def _words(name: str) -> tuple[str, ...]:
    plain = re.sub(r"in.phase", "inphase", name.lower()).replace("imaginary", "imag")
    return tuple(re.findall(r"[^\W\d_]+|\d+", plain))


def _named_signal(channels: Sequence[Channel], signals: list[Signal], wanted: str) -> Signal:
    if "," in wanted and not _matching(channels, wanted):
        pair = tuple(_one_named(channels, name) for name in wanted.split(",", 1))
        if pair[0] is pair[1] or any(channel.dtype.kind == "c" for channel in pair):
            raise RecordingError(f"--channel {wanted!r} must name two real channels, I then Q")
        return pair
    in_group = [signal for signal in signals if signal[0].group.lower() == wanted.lower()]
    if len(in_group) == 1 and not _matching(channels, wanted):
        return in_group[0]
    channel = _one_named(channels, wanted)
    return next((signal for signal in signals if channel in signal), (channel,))


def _one_named(channels: Sequence[Channel], name: str) -> Channel:
    found = _matching(channels, name)
    if not found:
        raise RecordingError(f"there is no --channel {name!r}: it has {_listed(channels)}")
    if len(found) > 1:
        raise RecordingError(f"--channel {name!r} is ambiguous; give one of {_listed(found)}")
    return found[0]


def _matching(channels: Sequence[Channel], name: str) -> list[Channel]:
    """By its name, by GROUP/NAME or by NI's own /'GROUP'/'NAME'; exact spelling first."""

    def spellings(each: Channel) -> tuple[str, ...]:
        return each.name, each.full_name, f"/'{each.group}'/'{each.name}'"

    loose = name.strip().lower()
    return [each for each in channels if name in spellings(each)] or [
        each for each in channels if loose in map(str.lower, spellings(each))
    ]


def _listed(channels: Sequence[Channel]) -> str:
    names = ", ".join(repr(each.full_name[:120]) for each in channels[:_MOST_NAMES_SHOWN])
    more = len(channels) - _MOST_NAMES_SHOWN
    return f"{names} and {more} more" if more > 0 else names
