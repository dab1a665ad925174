# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_recording_source
label: Recording Source
category: '[Agon]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
- id: samp_rate
  label: Sample Rate (Hz)
  dtype: raw
  default: None
- id: sample_format
  label: Sample Format
  dtype: string
  default: ''
  options: ['', cf32, ci16, ci8, cu8]
  option_labels: [From the file, Complex float32, Complex int16, Complex int8, Complex uint8]
- id: center_hz
  label: Centre (Hz)
  dtype: raw
  default: None
  hide: part
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: channel
  label: Channel
  dtype: raw
  default: None
  hide: part
- id: start
  label: Start (samples)
  dtype: int
  default: '0'
  hide: part
- id: count
  label: Count (samples)
  dtype: int
  default: '0'
  hide: part
- id: lnb_lo_hz
  label: LNB Oscillator (Hz)
  dtype: raw
  default: None
  hide: part
- id: invert
  label: Invert Spectrum
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ samp_rate is None or samp_rate >= 1 or not "Sample Rate is in hertz, or None for the file's" }
- ${ start >= 0 or not "Start cannot be negative" }
- ${ count >= 0 or not "Count cannot be negative; 0 plays to the end" }
- ${ len(path) > 0 or not "Choose a recording in File" }

templates:
  imports: from gnuradio import agon
  make: |-
    agon.recording_source(
        ${path},
        samp_rate=${samp_rate},
        sample_format=${sample_format},
        center_hz=${center_hz},
        channel=${channel},
        start=${start},
        count=${count} or None,
        lnb_lo_hz=${lnb_lo_hz},
        invert=${invert},
        repeat=${repeat})
  callbacks:
  - set_repeat(${repeat})

documentation: |-
  Plays a SigMF, NI TDMS, WAV, GNU Radio File Meta or raw IQ recording as complex floats with full scale 1. It runs as fast as the flowgraph takes samples; add a Throttle for real time. A real signal, such as a mono WAV, comes out with Q = 0.

  Leave a setting at None to take it from the file. A value overrides the file.

  Sample Rate: needed for a raw file, unless gqrx or SatDump named it.
  Sample Format: needed when neither metadata nor the extension gives it. Any SigMF datatype may be typed.
  Centre: the frequency that the receiver was tuned to.
  Repeat: start again at the end, sending the same tags again.
  Channel: counted from 0; needed when there are several. A stereo WAV is one channel. In a TDMS file also a name in quotes: "NAME", "GROUP/NAME", or "I_NAME,Q_NAME" for two channels.
  Start, Count: the stretch to play. A count of 0 plays to the end.
  LNB Oscillator: rx_freq becomes this plus the centre, or minus it with Invert Spectrum.
  Invert Spectrum: conjugates the samples.

  Output: the samples. Only Repeat can change while it runs.

  Tags, as from a USRP Source, on the first sample and at each retune, gap or other new capture:
  rx_rate: double, samples a second.
  rx_freq: double, Hz; only when the centre is known.
  rx_time: tuple of uint64 seconds and double fraction. Unix time when known. A recording with lost samples but no time counts from 0 at the start of the file. Otherwise absent.

file_format: 1
