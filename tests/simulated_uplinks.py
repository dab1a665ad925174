# SPDX-License-Identifier: GPL-3.0-or-later
"""Short LR-FHSS channels whose labels are beyond doubt."""

import numpy as np

from simulated_links import noise

RATE_HZ = 156_250
RECORD = 327_680
TONE_HZ = 20_300


def uplink(records, tone=(), band=(), rate_hz=RATE_HZ, tone_hz=TONE_HZ):
    """Noise, with a strong tone and a strong band of noise in the records that are listed."""
    length = round(RECORD * rate_hz / RATE_HZ)
    samples = noise(int(records * length))
    for index in tone:
        part = samples[index * length :][:length]
        part += 2 * np.exp(2j * np.pi * tone_hz / rate_hz * (index * length + np.arange(length)))
    for index in band:
        is_inside = abs(np.fft.fftfreq(length, 1 / rate_hz) + 30e3) < 12e3
        spectrum = np.random.default_rng(index).standard_normal(2 * length).view(complex)
        samples[index * length :][:length] += 6 * np.fft.ifft(spectrum * is_inside, norm="ortho")
    return samples
