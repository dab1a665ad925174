# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_pwvd
label: Pseudo Wigner-Ville Distribution
category: '[Agon]'
flags: [python]

parameters:
- id: form
  label: Form
  dtype: enum
  default: complex
  options: [complex, iq, spectrogram]
  option_labels: [Complex, I and Q, Spectrogram]
- id: window
  label: Lag Window (samples)
  dtype: int
  default: '256'
  hide: ${ 'all' if form == 'spectrogram' else 'none' }
- id: hop
  label: Hop (samples)
  dtype: int
  default: '128'
- id: bins
  label: Bins
  dtype: int
  default: '128'
- id: time_smoothing
  label: Time Smoothing (samples)
  dtype: int
  default: '1'
  hide: ${ 'all' if form == 'spectrogram' else 'none' }

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: float
  vlen: ${ bins }
  multiplicity: ${ 2 if form == 'iq' else 1 }

asserts:
- "${ window >= 1  # Lag Window must be at least 1 sample }"
- "${ hop >= 1  # Hop must be at least 1 sample }"
- "${ bins >= 2  # Bins must be at least 2 }"
- "${ time_smoothing >= 1  # Time Smoothing must be at least 1 sample, which is none }"
- "${ hop >= bins or form != 'spectrogram'  # the frames of a spectrogram lie inside one hop, so Hop must be at least Bins }"

templates:
  imports: from gnuradio import agon
  make: agon.pwvd(window=${window}, hop=${hop}, bins=${bins}, time_smoothing=${time_smoothing}, form='${form}')

documentation: |-
  Shows how a signal's power is spread over time and frequency, with no aliases anywhere in the band.

  Input: complex samples.
  Output: one vector of Bins floats for every Hop samples, from -fs/2 upwards, in linear power. White noise of unit variance averages 1 in every bin. Only the spectrogram is never negative. Each input tag moves to the column that holds its sample.

  Form: Complex transforms the signal itself. I and Q transforms each part as a real signal, on outputs 0 and 1. Spectrogram averages the Hann frames of Bins samples that fit inside each hop, so Hop must be at least Bins.
  Lag Window: length of the Hamming window. Longer resolves frequency more finely.
  Time Smoothing: how many samples around the middle of the hop are averaged. More gives less noise and weaker cross terms.

file_format: 1
