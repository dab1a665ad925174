# SPDX-License-Identifier: GPL-3.0-or-later
import struct
import tracemalloc

import numpy as np
import pytest
from nptdms import ChannelObject, GroupObject, TdmsFile, TdmsWriter
from numpy.testing import assert_allclose, assert_array_equal

from agon_dsp.recordings import RecordingError, open_recording
from recording_files import LEVELS, SAMPLES, tdms_file

RATE = {"NI_RF_IQRate": 1e3}
INTERLEAVED = RATE | {"NI_RF_WaveformType": "InterleavedIQCluster"}
LAYOUTS = {
    "complex64": ({"rx": SAMPLES}, RATE),
    "complex128": ({"rx": SAMPLES.astype(complex)}, {"wf_increment": 1e-3}),
    "interleaved": ({"rx": SAMPLES.view("f4")}, INTERLEAVED),
    "interleaved int16": ({"rx": (LEVELS << 8).astype("i2").ravel()}, INTERLEAVED),
    "pair": ({"Q": SAMPLES.imag, "I": SAMPLES.real}, {"wf_increment": 1e-3}),
    "pair in words": ({"ch0_Real": SAMPLES.real, "ch0_Imaginary": SAMPLES.imag}, {"dt": 1e-3}),
}


@pytest.mark.parametrize("segments", [1, 7])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_samples(tmp_path, layout, segments):
    recording = open_recording(tdms_file(tmp_path, *LAYOUTS[layout], segments=segments))
    assert (recording.format, recording.sample_rate_hz, recording.is_real) == ("tdms", 1e3, False)
    assert_array_equal(recording.read(), SAMPLES)
    assert_array_equal(recording.read(141, 333), SAMPLES[141:474])


def test_scaling_is_applied(tmp_path):
    scale = {"Scale_Type": "Linear", "Linear_Slope": 0.5, "Linear_Y_Intercept": 2.0}
    properties = INTERLEAVED | {f"NI_Scale[0]_{key}": value for key, value in scale.items()}
    path = tdms_file(tmp_path, {"rx": LEVELS.astype("i2").ravel()}, properties)
    assert_allclose(open_recording(path).read(), 64 * SAMPLES + 2 + 2j)
    del properties["NI_Scale[0]_Linear_Slope"]
    with pytest.raises(RecordingError, match=r"cannot be scaled.*Slope"):
        open_recording(tdms_file(tmp_path, {"rx": LEVELS.astype("i2").ravel()}, properties))


def labview_segment(order, interleaved, chunk_values):
    """Channels I and Q in many chunks of one unfinished segment, which npTDMS cannot write."""
    metadata = struct.pack(f"{order}I", 2)
    for path in (b"/'g'/'I'", b"/'g'/'Q'"):
        metadata += struct.pack(f"{order}I8sIIIQI", 8, path, 20, 9, 1, chunk_values, 0)
    values = SAMPLES.view("f4").reshape(-1, 1 if interleaved else chunk_values, 2).swapaxes(1, 2)
    flags = 0x0E | 0x20 * interleaved | 0x40 * (order == ">")
    lead_in = struct.pack("<I", flags) + struct.pack(f"{order}IQQ", 4713, 2**64 - 1, len(metadata))
    return b"TDSm" + lead_in + metadata + values.astype(f"{order}f4").tobytes()


@pytest.mark.parametrize("cut_bytes", [0, 3, 101, 500])
@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_an_unfinished_file_gives_what_it_holds(tmp_path, capfd, order, interleaved, cut_bytes):
    content = labview_segment(order, interleaved, 100)
    (path := tmp_path / "cut.tdms").write_bytes(content[: len(content) - cut_bytes])
    recording = open_recording(path, rate_hz=1e3)
    count = min(len(channel) for channel in TdmsFile.read_metadata(path)["g"].channels())
    assert count >= 900
    assert_array_equal(recording.read(), SAMPLES[:count])
    assert_array_equal(recording.read(250, 420), SAMPLES[250:670])
    assert capfd.readouterr() == ("", "")


def test_one_huge_chunk_is_read_in_pieces(tmp_path):
    recording = open_recording(tdms_file(tmp_path, {"rx": np.tile(SAMPLES, 2000)}, RATE))
    tracemalloc.start()
    samples = recording.read(1_500_000, 1000)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(samples, SAMPLES)
    assert peak_bytes < 100_000


def test_what_is_not_marked_is_asked_for(tmp_path):
    channels = {"a": SAMPLES.real, "b": SAMPLES.imag, "both": SAMPLES.view("f4")}
    path = tdms_file(tmp_path, channels, {"wf_increment": 1e-3})
    with pytest.raises(RecordingError, match=r"give --channel.*'rf/a', 'rf/b', 'rf/both'"):
        open_recording(path)
    with pytest.raises(RecordingError, match="no --channel 'c'"):
        open_recording(path, channel="c")
    with pytest.raises(RecordingError, match="give --rate"):
        open_recording(path, channel="both")
    assert_array_equal(open_recording(path, channel="RF/Both", rate_hz=1e3).read(), SAMPLES)
    assert_array_equal(open_recording(path, channel="a, b").read(), SAMPLES)
    assert_array_equal(open_recording(path, channel="b", sample_format="rf32").read(), SAMPLES.imag)


def test_several_signals_are_chosen_by_number_or_name(tmp_path):
    path = tdms_file(tmp_path, {"rx": -SAMPLES, "I": SAMPLES.real, "Q": SAMPLES.imag}, RATE)
    with pytest.raises(RecordingError, match="2 IQ signals; give --channel"):
        open_recording(path)
    for channel in (1, "I", "rf/Q", "/'rf'/'I'"):
        assert_array_equal(open_recording(path, channel=channel).read(), SAMPLES)


def test_rewritten_times_and_centres_mark_losses_and_retunes(tmp_path):
    noon = np.datetime64("2026-01-01T12:00:00.250")
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        for delay_ms, center_hz in [(0, 1e9), (0, 1e9), (2500, 1e9), (2500, 2e9)]:
            written = {"wf_start_time": noon + delay_ms, "IQ Carrier Frequency": center_hz}
            channel = ChannelObject("rf", "rx", SAMPLES, written)
            writer.write_segment([GroupObject("rf", RATE), channel])
    segments = open_recording(tmp_path / "a.tdms").segments
    found = [(each.sample_start, each.center_hz, each.samples_lost) for each in segments]
    assert found == [(0, 1e9, 0), (2000, 1e9, 500), (3000, 2e9, 0)]
    assert segments[0].time == (1767268800, pytest.approx(0.25))


def test_limits_are_refused(tmp_path):
    with pytest.raises(RecordingError, match="1025 channels"):
        open_recording(tdms_file(tmp_path, {str(n): SAMPLES[:1] for n in range(1025)}, RATE))
    content = bytearray(labview_segment("<", False, 100))
    content[32:36] = struct.pack("<I", 65 << 20)  # the length of the first name
    (tmp_path / "long.tdms").write_bytes(content)
    with pytest.raises(RecordingError, match="limit of 64 MiB"):
        open_recording(tmp_path / "long.tdms")


@pytest.mark.parametrize(
    ("name", "rate_hz"), [("LTE_*", 15.36e6), ("cw_*", 5e4), ("ValidWaveform*", 8e6)]
)
def test_real_files_match_nptdms(test_data, name, rate_hz):
    (path,) = (test_data / "formats").glob(f"{name}.tdms")
    values = TdmsFile.read(path)["waveforms"].channels()[0][:]
    recording = open_recording(path)
    assert (recording.sample_rate_hz, recording.center_hz) == (rate_hz, None)
    assert_array_equal(recording.read(), values.astype("f4").view("c8"))


def test_a_real_file_without_iq_is_refused(test_data):
    with pytest.raises(RecordingError, match="no channel is marked as IQ"):
        open_recording(test_data / "formats" / "Digital_Input.tdms")
