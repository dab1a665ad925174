# SPDX-License-Identifier: GPL-3.0-or-later
import gzip
import struct
import tracemalloc
from datetime import datetime

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

from agon_dsp.recordings import RecordingError, open_recording
from recording_files import LEVELS, SAMPLES, encoded, raw_file

NEW_YEAR_S = 1767225600


def wav_file(folder, levels=LEVELS, name="pass.wav", subtype="PCM_16", **settings):
    path = folder / name
    is_float = subtype in ("FLOAT", "DOUBLE")
    frames = levels / 128 if is_float else (levels << 8).astype(np.int16)
    soundfile.write(path, frames, 48000, subtype, **settings)
    return path


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize(
    "settings", [{}, {"format": "RF64"}, {"format": "WAVEX"}, {"endian": "BIG"}], ids=str
)
def test_stereo_wav_is_iq(tmp_path, subtype, settings):
    recording = open_recording(wav_file(tmp_path, subtype=subtype, **settings))
    assert (recording.format, recording.sample_rate_hz, recording.is_real) == ("wav", 48e3, False)
    assert_array_equal(recording.read(), SAMPLES)


def test_mono_wav_is_real_at_the_same_rate_and_positions(tmp_path):
    recording = open_recording(wav_file(tmp_path, LEVELS[:, 0]), start=10)
    out = np.full(990, 1j, np.complex64)
    assert recording.read_into(0, out) == 990
    assert (recording.is_real, recording.sample_rate_hz) == (True, 48e3)
    assert_array_equal(out, SAMPLES.real[10:])


def test_four_wav_channels_are_two_iq_pairs(tmp_path):
    path = wav_file(tmp_path, np.hstack([LEVELS[::-1], LEVELS]))
    assert_array_equal(open_recording(path, channel=1).read(), SAMPLES)
    assert_array_equal(open_recording(path, channel=3, sample_format="ri16").read(), SAMPLES.imag)


@pytest.mark.parametrize("declared_bytes", [0, 400, 4_000_000, 2**32 - 1])
def test_an_unfinished_wav_gives_what_it_holds(tmp_path, declared_bytes):
    path = wav_file(tmp_path)
    content = bytearray(path.read_bytes()[:-1])
    content[4:8] = bytes(4)
    content[40:44] = declared_bytes.to_bytes(4, "little")
    path.write_bytes(content)
    assert_array_equal(open_recording(path).read(), SAMPLES[:-1])


def test_a_chunk_after_the_samples_is_not_samples(tmp_path):
    path = wav_file(tmp_path)
    path.write_bytes(path.read_bytes() + b"LIST\4\0\0\0INFO")
    assert_array_equal(open_recording(path).read(), SAMPLES)


def test_wav_files_without_iq_are_refused(tmp_path):
    with pytest.raises(RecordingError, match="compressed"):
        open_recording(wav_file(tmp_path, subtype="ULAW"))
    with pytest.raises(RecordingError, match="no samples"):
        open_recording(wav_file(tmp_path, LEVELS[:0]))
    with pytest.raises(RecordingError, match="audio"):
        open_recording(wav_file(tmp_path, name="audio_868100000Hz_14-05-09_31-12-2025.wav"))


@pytest.mark.parametrize(
    ("name", "datatype"),
    [
        ("a.CF32", "cf32_le"),
        ("a.cfile", "cf32_le"),
        ("a.Sc16", "ci16_le"),
        ("a.cs8", "ci8"),
        ("a.cu8", "cu8"),
    ],
)
def test_the_extension_gives_a_raw_format(tmp_path, name, datatype):
    path = raw_file(tmp_path, name, datatype)
    path.write_bytes(path.read_bytes() + b"\1")
    assert_array_equal(open_recording(path, rate_hz=1e6).read(), SAMPLES)


@pytest.mark.parametrize(
    ("name", "rate_hz", "center_hz", "time"),
    [
        ("gqrx_20260101_000005_428000000_200000_fc.raw", 2e5, 428e6, (NEW_YEAR_S + 5, 0)),
        ("2026-01-01_00-00-05_16000000SPS_2274000000Hz.f32", 16e6, 2274e6, (NEW_YEAR_S + 5, 0)),
        ("2026-01-01_00-00-00-250_6000000SPS_0Hz.f32", 6e6, None, (NEW_YEAR_S, 0.25)),
        ("SDRSharp_20260101_000100Z_7086000Hz_IQ.wav", 48e3, 7086e3, (NEW_YEAR_S + 60, 0)),
        ("SDRSharp_20260101_000000Z_137650kHz_IQ.wav", 48e3, 137.65e6, (NEW_YEAR_S, 0)),
        ("SDRSharp_20261301_000000Z_137650kHz_IQ.wav", 48e3, 137.65e6, None),
        (
            "baseband_868100000Hz_14-05-09_01-12-2025.wav",
            48e3,
            868.1e6,
            (datetime(2025, 12, 1, 14, 5, 9).timestamp(), 0),
        ),
    ],
)
def test_recorders_names_give_rate_centre_and_time(tmp_path, name, rate_hz, center_hz, time):
    make = wav_file if name.endswith(".wav") else raw_file
    recording = open_recording(make(tmp_path, name=name))
    assert (recording.sample_rate_hz, recording.center_hz) == (rate_hz, center_hz)
    assert recording.segments[0].time == time
    assert_array_equal(recording.read(), SAMPLES)


def test_positions_count_from_the_stretch(tmp_path):
    recording = open_recording(raw_file(tmp_path), rate_hz=1e3, start=900, count=500)
    out = np.zeros(64, np.complex64)
    assert (recording.start, recording.sample_count) == (900, 100)
    assert recording.read_into(64, out) == 36
    assert_array_equal(out[:36], SAMPLES[964:])
    assert recording.read_into(200, out) == 0
    with pytest.raises(TypeError):
        recording.read_into(0, np.zeros(4, np.complex128))


@pytest.mark.parametrize(("invert", "center_hz"), [(False, 6.35e9), (True, 3.95e9)])
def test_a_down_converter_moves_the_centre(tmp_path, invert, center_hz):
    recording = open_recording(
        raw_file(tmp_path), rate_hz=1e3, center_hz=1.2e9, lnb_lo_hz=5.15e9, invert=invert
    )
    assert recording.center_hz == center_hz
    assert_array_equal(recording.read(), SAMPLES.conj() if invert else SAMPLES)


def test_conversion_needs_little_memory_beyond_its_output(tmp_path):
    path = tmp_path / "long.ci16"
    path.write_bytes(encoded(LEVELS, "ci16_le") * 2000)
    out = np.empty(2_000_000, np.complex64)
    tracemalloc.start()
    open_recording(path, rate_hz=1e6).read_into(0, out)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1e6
    assert_array_equal(out, np.tile(SAMPLES, 2000))


def test_nan_samples_are_passed_on(tmp_path):
    samples = np.concatenate([np.full(3000, np.nan, np.complex64), SAMPLES])
    samples.tofile(tmp_path / "a.cf32")
    assert_array_equal(open_recording(tmp_path / "a.cf32", rate_hz=1e3).read(), samples)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rate_hz": None}, "give --rate"),
        ({"rate_hz": 0}, "--rate"),
        ({"rate_hz": float("nan")}, "--rate"),
        ({"rate_hz": 1e13}, "--rate"),
        ({"center_hz": float("inf")}, "--center"),
        ({"lnb_lo_hz": 9.75e9}, "give --center"),
        ({"sample_format": "mp3"}, "unknown sample format"),
        ({"start": 1000}, "past the end"),
        ({"start": -1}, "--start"),
        ({"count": 0}, "--count"),
    ],
)
def test_bad_options_are_named(tmp_path, options, cause):
    with pytest.raises(RecordingError, match=cause):
        open_recording(raw_file(tmp_path), **{"rate_hz": 1e3} | options)


BAD_FILES = {
    "empty.cf32": (b"", "is empty"),
    "short.cf32": (bytes(7), "cut short"),
    "unknown.bin": (bytes(80), "give --format"),
    "notes.ci16": (b"Pass over the station\n" * 9, "text"),
    "integers.cf32": (np.arange(4000, dtype=np.int16).tobytes(), "not cf32"),
    "header.wav": (b"RIFF\0\1\0\0WAVEfmt ", "not a readable WAV"),
    "zeros.wav": (bytes(80), "not a readable WAV"),
    "capture.tdms": (b"TDSm" + bytes(80), "not a readable TDMS"),
    "packed.sigmf.gz": (gzip.compress(bytes(80)), "unpack"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_named_in_one_line(tmp_path, name):
    content, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RecordingError, match=rf"\A.*{name}: .*{cause}.*\Z"):
        open_recording(tmp_path / name, rate_hz=1e3)


def test_a_renamed_wav_keeps_the_centre_in_its_auxi_chunk(tmp_path):
    soundfile.write(path := tmp_path / "renamed.wav", LEVELS / 128, 1000, "FLOAT")
    auxi = b"auxi" + struct.pack("<I16HI", 36, *[2026, 1, 4, 1, 0, 0, 0, 0] * 2, 437_500_000)
    path.write_bytes(path.read_bytes().replace(b"data", auxi + b"data", 1))
    recording = open_recording(path)
    assert recording.center_hz == 437.5e6
    assert_array_equal(recording.read(), SAMPLES)


def test_paths_that_are_no_file_are_refused(tmp_path):
    with pytest.raises(RecordingError, match="is a folder"):
        open_recording(tmp_path)
    with pytest.raises(RecordingError, match="no such file"):
        open_recording(tmp_path / "absent.cf32")


def test_real_wav_files_match_libsndfile(test_data):
    paths = list(test_data.glob("*/*.wav"))
    assert paths
    for path in paths:
        frames, rate_hz = soundfile.read(path, dtype="float32")
        recording = open_recording(path)
        assert recording.sample_rate_hz == rate_hz
        assert_array_equal(recording.read(), frames if frames.ndim == 1 else frames @ [1, 1j])
