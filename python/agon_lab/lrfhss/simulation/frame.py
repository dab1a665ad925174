# SPDX-License-Identifier: GPL-3.0-or-later
"""The bits and hop frequencies of an LR-FHSS frame, as Semtech's SX126x driver makes them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint8]

STEP_HZ = 488.28125  # the channel step, and the bit rate
SYNC_WORD = bytes.fromhex("2c0f7995")
FRAGMENT_BITS = 48

_CHANNELS_BY_BANDWIDTH_CODE = (80, 176, 280, 376, 688, 792, 1480, 1584, 3120, 3224)
_PUNCTURING_BY_RATE_CODE = ("110010100010100", "110010", "110", "1")
_PAYLOAD_GENERATORS = (0o133, 0o171, 0o165)
_HEADER_GENERATORS = (0o27, 0o31)
_FEEDBACK_MASKS_BY_WIDTH = {
    6: (33, 45, 48, 51, 54, 57),
    7: (65, 68, 71, 72),
    8: (142, 149),
    9: (264,),
}
_GUARD = np.zeros(2, np.uint8)


@dataclass(frozen=True)
class Format:
    """The codes are those of the header."""

    rate_code: int
    headers: int
    bandwidth_code: int
    grid_code: int

    @property
    def bandwidth_hz(self) -> float:
        return _CHANNELS_BY_BANDWIDTH_CODE[self.bandwidth_code] * STEP_HZ

    @property
    def grid_steps(self) -> int:
        return 8 if self.grid_code else 52

    @property
    def positions(self) -> int:
        return _CHANNELS_BY_BANDWIDTH_CODE[self.bandwidth_code] // self.grid_steps

    @property
    def register_width(self) -> int:
        return max(6, self.positions.bit_length())

    @property
    def sequence_count(self) -> int:
        return len(_FEEDBACK_MASKS_BY_WIDTH[self.register_width]) << self.register_width

    def fragments(self, payload_bytes: int) -> int:
        return math.ceil(_kept(3 * (8 * payload_bytes + 22), self.rate_code).sum() / FRAGMENT_BITS)


DATA_RATES = {
    "DR8": Format(3, 3, 2, 1),
    "DR9": Format(1, 2, 2, 1),
    "DR10": Format(3, 3, 4, 1),
    "DR11": Format(1, 2, 4, 1),
    "US-DR5": Format(3, 3, 8, 0),
    "US-DR6": Format(1, 2, 8, 0),
}


class CodedHop(NamedTuple):
    bits: Bits
    steps: float  # from the centre of the channel


def encode(
    form: Format, payload: bytes, sequence_id: int, device_offset: int = 0
) -> list[CodedHop]:
    """The header replicas, then the fragments, in the order sent."""
    replicas = range(form.headers - 1, -1, -1)
    pieces = [_header(form, len(payload), sequence_id, replica) for replica in replicas]
    coded = _payload(payload, form.rate_code)
    pieces += np.split(coded, range(FRAGMENT_BITS, len(coded), FRAGMENT_BITS))

    count, grid = form.positions, form.grid_steps
    indices = islice(hop_indices(form, sequence_id), 4 - form.headers, None)
    hops = []
    for number, (piece, index) in enumerate(zip(pieces, indices, strict=False)):
        signed = index if index < count // 2 else index - count
        steps: float = -(grid * signed + device_offset + grid // 2 * (1 + count % 2))
        if number < form.headers and replicas[number] % 2:
            steps += 0.5
        hops.append(CodedHop(np.concatenate([_GUARD, piece]), steps))
    return hops


def hop_indices(form: Format, sequence_id: int) -> Iterator[int]:
    which, seed = divmod(sequence_id, 1 << form.register_width)
    mask = _FEEDBACK_MASKS_BY_WIDTH[form.register_width][which]
    state = 56 if form.positions in (60, 62) else 6
    while True:
        state = state >> 1 ^ (mask if state & 1 else 0)
        if (candidate := state ^ seed or seed) <= form.positions:
            yield candidate - 1


def _payload(payload: bytes, rate_code: int) -> Bits:
    whitened, register = bytearray(), 0xFF
    for byte in payload:
        byte ^= register
        whitened.append((byte << 4 | byte >> 4) & 0xFF)
        register = (register << 1 & 0xFF) | (register & 0b10111000).bit_count() & 1
    checked = _bits(whitened + _crc(whitened, 0x755B, 16))
    # Six zeros both end the code in its zero state and, wrapping round, start it there.
    coded = _convolve(np.pad(checked, (0, 6)), _PAYLOAD_GENERATORS)
    return _interleave(coded[_kept(len(coded), rate_code)])


def _header(form: Format, payload_bytes: int, sequence_id: int, replica: int) -> Bits:
    fields = (
        f"{payload_bytes:08b}000{form.rate_code:02b}{form.grid_code}1{form.bandwidth_code:04b}"
        f"{sequence_id:09b}{replica:02b}00"
    )
    raw = int(fields, 2).to_bytes(4, "big")
    coded = _interleave(_convolve(_bits(raw + _crc(raw, 0x2F, 8)), _HEADER_GENERATORS))
    return np.concatenate([coded[:40], _bits(SYNC_WORD), coded[40:]])


def _bits(data: bytes | bytearray) -> Bits:
    return np.unpackbits(np.frombuffer(data, np.uint8))


def _crc(data: bytes | bytearray, polynomial: int, width: int) -> bytes:
    register = all_ones = (1 << width) - 1
    for bit in _bits(data).tolist():
        register = (register << 1 & all_ones) ^ (polynomial if register >> width - 1 ^ bit else 0)
    return register.to_bytes(width // 8, "big")


def _convolve(bits: Bits, generators: tuple[int, ...]) -> Bits:
    """A tail-biting convolutional code. A generator's leading bit takes the present input."""
    taps = np.array([[int(digit) for digit in f"{generator:b}"] for generator in generators])
    delayed = bits[np.arange(len(bits))[:, None] - np.arange(taps.shape[1])]
    return (delayed @ taps.T % 2).astype(np.uint8).ravel()


def _kept(count: int, rate_code: int) -> NDArray[np.bool_]:
    return np.resize([digit == "1" for digit in _PUNCTURING_BY_RATE_CODE[rate_code]], count)


def _interleave(bits: Bits) -> Bits:
    side = math.ceil(math.sqrt(len(bits)))
    column = np.arange(len(bits)) % (2 * side)
    return bits[np.lexsort((column, column % (side // 2)))]
