# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio's own DVB-S2 transmitter, headers and pilots included, as the wanted carrier."""

from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, dtv, gr
from gnuradio.filter import firdes
from scipy import signal

from agon_lab.evaluation.trial import Trial, of_type
from agon_lab.simulation import waveforms

MODEL = str(Path(__file__).parents[1] / "gr-agon/models/field.onnx")
SNAPSHOT = 16384
MODCODS = {
    "QPSK": (dtv.MOD_QPSK, dtv.C3_4),
    "8PSK": (dtv.MOD_8PSK, dtv.C2_3),
    "16APSK": (dtv.MOD_16APSK, dtv.C2_3),
    "32APSK": (dtv.MOD_32APSK, dtv.C9_10),
}


def transmit(rng, modulation, pilots, rolloff, count):
    """At 2.5 samples a symbol and unit power."""
    points, rate = MODCODS[modulation]
    frame = (dtv.FECFRAME_NORMAL, rate)
    standard = (dtv.STANDARD_DVBS2, *frame)
    packets = rng.integers(0, 256, (count // 700, 188), np.uint8)
    packets[:, 0] = 0x47
    sink = blocks.vector_sink_c()
    graph = gr.top_block()
    graph.connect(
        blocks.vector_source_b(packets.ravel(), True),
        dtv.dvb_bbheader_bb(
            *standard, dtv.RO_0_20, dtv.INPUTMODE_NORMAL, dtv.INBAND_OFF, 168, 4000000
        ),
        dtv.dvb_bbscrambler_bb(*standard),
        dtv.dvb_bch_bb(*standard),
        dtv.dvb_ldpc_bb(*standard, dtv.MOD_OTHER),
        dtv.dvbs2_interleaver_bb(*frame, points),
        dtv.dvbs2_modulator_bc(*frame, points, dtv.INTERPOLATION_OFF),
        dtv.dvbs2_physical_cc(*frame, points, dtv.PILOTS_ON if pilots else dtv.PILOTS_OFF, 0),
        blocks.head(gr.sizeof_gr_complex, count * 4 // 5 + 1000),
        sink,
    )
    graph.run()
    symbols = np.array(sink.data(), np.complex64)[::2]  # every other item is a zero
    taps = firdes.root_raised_cosine(1, 5, 1, rolloff, int(12 / rolloff) * 2 + 51)
    samples = signal.upfirdn(taps, symbols, 5, 2)[500 : 500 + count]
    return samples / samples.std() * np.exp(2j * np.pi * 0.0031 * np.arange(count))


@pytest.mark.parametrize(
    ("modulation", "pilots", "rolloff", "cnr_db"),
    [
        ("QPSK", True, 0.35, 10),
        ("QPSK", False, 0.05, 25),
        ("8PSK", True, 0.2, 16),
        ("16APSK", True, 0.05, 19),
        ("16APSK", True, 0.25, 30),
        ("32APSK", True, 0.1, 30),
        ("32APSK", True, 0.35, 22),
        ("32APSK", False, 0.15, 26),
    ],
)
def test_is_quiet_and_finds_a_weak_carrier(modulation, pilots, rolloff, cnr_db):
    trial = Trial(9, "dvb-s2", 0)
    count, width = 320 * SNAPSHOT, 0.4 * (1 + rolloff)
    samples = transmit(trial.rng, modulation, pilots, rolloff, count) * np.sqrt(
        width * 10 ** (cnr_db / 10)
    )
    samples += waveforms.white_noise(trial.rng, count)

    records = trial.detect(MODEL, [samples])
    assert of_type(records, "event") == []
    assert (
        np.mean([each["modulation"] == modulation for each in of_type(records, "snapshot")]) >= 0.99
    )
    assert records[-1]["carriers"][0]["rolloff"] == pytest.approx(rolloff, abs=0.03)

    trial.learn([samples[: 200 * SNAPSHOT]])
    hidden = waveforms.Stream(waveforms.plain_carrier(trial.rng, "QPSK", 0.4, rolloff, -0.002))
    samples[280 * SNAPSHOT :] += hidden.read(40 * SNAPSHOT) * np.sqrt(width * 10 ** (-9 / 10))
    (event,) = of_type(trial.detect(MODEL, [samples[200 * SNAPSHOT :]]), "event")
    assert event["sample_start"] / SNAPSHOT == pytest.approx(80, abs=2)
