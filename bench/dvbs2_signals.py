# SPDX-License-Identifier: GPL-3.0-or-later
"""DVB-S2 from GNU Radio's own transmitter, headers and pilots included."""

from collections.abc import Sequence

import numpy as np
from gnuradio import blocks, dtv, gr
from gnuradio.filter import firdes
from scipy import signal

from agon_lab.simulation import waveforms
from agon_lab.simulation.waveforms import Samples

# Points, code rate, and bits a symbol.
MODCODS = {
    "QPSK": (dtv.MOD_QPSK, dtv.C3_4, 2),
    "8PSK": (dtv.MOD_8PSK, dtv.C2_3, 3),
    "16APSK": (dtv.MOD_16APSK, dtv.C2_3, 4),
    "16APSK 8/9": (dtv.MOD_16APSK, dtv.C8_9, 4),
    "32APSK": (dtv.MOD_32APSK, dtv.C8_9, 5),
    "32APSK 3/4": (dtv.MOD_32APSK, dtv.C3_4, 5),
}


def frames(rng: np.random.Generator, modcod: str, count: int, short: bool, pilots: bool) -> Samples:
    """One frame's symbols a row.

    gr-dtv has no dummy frames. A short 32APSK frame has as many slots, so "dummy" is one of those
    with the dummy's constant payload: only its header's code differs from the standard's.
    """
    is_dummy = modcod == "dummy"
    points, rate, bits = MODCODS["32APSK" if is_dummy else modcod]
    short, pilots = short or is_dummy, pilots and not is_dummy
    frame = (dtv.FECFRAME_SHORT if short else dtv.FECFRAME_NORMAL, rate)
    standard = (dtv.STANDARD_DVBS2, *frame)
    slots = (16200 if short else 64800) // bits // 90
    size = 90 * (slots + 1) + pilots * 36 * ((slots - 1) // 16)
    packets = rng.integers(0, 256, (count * size // 280, 188), np.uint8)
    packets[:, 0] = 0x47
    payload = (
        [blocks.vector_source_c([(1 + 1j) / np.sqrt(2)], True)]
        if is_dummy
        else [
            blocks.vector_source_b(packets.ravel(), True),
            dtv.dvb_bbheader_bb(
                *standard, dtv.RO_0_20, dtv.INPUTMODE_NORMAL, dtv.INBAND_OFF, 168, 4000000
            ),
            dtv.dvb_bbscrambler_bb(*standard),
            dtv.dvb_bch_bb(*standard),
            dtv.dvb_ldpc_bb(*standard, dtv.MOD_OTHER),
            dtv.dvbs2_interleaver_bb(*frame, points),
            dtv.dvbs2_modulator_bc(*frame, points, dtv.INTERPOLATION_OFF),
        ]
    )
    sink = blocks.vector_sink_c()
    graph = gr.top_block()
    graph.connect(
        *payload,
        dtv.dvbs2_physical_cc(*frame, points, dtv.PILOTS_ON if pilots else dtv.PILOTS_OFF, 0),
        blocks.keep_m_in_n(gr.sizeof_gr_complex, 1, 2, 0),  # every other item is a zero
        blocks.head(gr.sizeof_gr_complex, count * size),
        sink,
    )
    graph.run()
    return np.array(sink.data(), np.complex64).reshape(count, size)


def transmit(
    rng: np.random.Generator,
    modcods: Sequence[str],
    count: int,
    rolloff: float = 0.2,
    short: bool = True,
    pilots: bool = True,
    pool: int = 12,
) -> Samples:
    """At 2.5 samples a symbol and unit power. Each frame is drawn from `pool` of each modcod."""
    choices = [frame for modcod in modcods for frame in frames(rng, modcod, pool, short, pilots)]
    needed = count * 2 // 5 + 500
    drawn = rng.integers(len(choices), size=needed // min(map(len, choices)) + 1)
    symbols = np.concatenate([choices[index] for index in drawn])[:needed]
    taps = firdes.root_raised_cosine(1, 5, 1, rolloff, int(12 / rolloff) * 2 + 51)
    samples = signal.upfirdn(np.array(taps, np.float32), symbols, 5, 2)[500 : 500 + count]
    return samples / samples.std() * waveforms.turn(0.0031 * np.arange(count))
