# SPDX-License-Identifier: GPL-3.0-or-later
"""Times the PWVD kernels on one snapshot, beside a vectorised NumPy PWVD at the same settings."""

import timeit
from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from agon_dsp import _native

SNAPSHOT_SAMPLES = 16384
LAGS = np.arange(128)
LAG_WEIGHTS = (np.hamming(257)[128:-1] * np.where(LAGS, 2, 1) * (-1) ** LAGS).astype(np.float32)
HALF_SAMPLE_ADVANCE = np.exp(1j * np.pi * scipy.fft.fftfreq(SNAPSHOT_SAMPLES)).astype(np.complex64)


def numpy_pwvd(samples: np.ndarray) -> np.ndarray:
    """Window 256, hop 128, 128 bins, half-sample lags, in single precision."""
    doubled = np.zeros(2 * samples.size + 256, np.complex64)
    doubled[128:-128:2] = samples
    doubled[129:-128:2] = scipy.fft.ifft(scipy.fft.fft(samples) * HALF_SAMPLE_ADVANCE)
    spans = sliding_window_view(doubled, 255)[129::256]
    return scipy.fft.fft(spans[:, 127:] * spans[:, 127::-1].conj() * LAG_WEIGHTS).real


def main() -> None:
    parts = np.random.default_rng(0).standard_normal(2 * SNAPSHOT_SAMPLES, np.float32)
    samples, images = parts.view(np.complex64), parts.reshape(2, 128, 128)
    cases: dict[str, Callable[[], object]] = {
        "NumPy, default settings": lambda: numpy_pwvd(samples),
        "complex": lambda: _native.pwvd(samples),
        "iq": lambda: _native.pwvd(samples, form="iq"),
        "complex, time_smoothing=128": lambda: _native.pwvd(samples, time_smoothing=128),
        "spectrogram, hop=1024": lambda: _native.spectrogram(samples, 128, 1024),
        "patches of 2 x 128 x 128": lambda: _native.make_patches(images),
    }
    for name, case in cases.items():
        best_seconds = min(timeit.repeat(case, number=5, repeat=200)) / 5
        print(f"{name:30}{best_seconds * 1e6:7.1f} µs")


if __name__ == "__main__":
    main()
