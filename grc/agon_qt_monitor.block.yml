# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_qt_monitor
label: QT GUI Monitor
category: '[Agon]'
flags: [python]

parameters:
- id: type
  label: Detector
  dtype: enum
  options: [agon, lrfhss]
  option_labels: [Interference Monitor, LR-FHSS Recognizer]
- id: detector
  label: Detector's Block ID
  dtype: name
  default: agon_interference_monitor_0
- id: history_s
  label: History (s)
  dtype: real
  default: '30'
- id: frame_rate
  label: Frame Rate (Hz)
  dtype: real
  default: '10'
  hide: part
- id: calibration_snapshots
  label: Snapshots to Learn From
  category: Calibration
  dtype: int
  default: '200'
  hide: ${ 'all' if type == 'lrfhss' else 'part' }
- id: profile_path
  label: Save Profile To
  category: Calibration
  dtype: file_save
  default: ''
  hide: ${ 'all' if type == 'lrfhss' else 'none' if profile_path else 'part' }
- id: fixed_gain
  label: Receiver Has Fixed Gain
  category: Calibration
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if type == 'lrfhss' else 'part' }
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: stream
  dtype: complex
  hide: ${ type != 'lrfhss' }
- domain: message
  id: results
  hide: ${ type != 'lrfhss' }
- domain: message
  id: events

asserts:
- "${ history_s > 0  # History must be above 0 }"
- "${ 1 <= frame_rate <= 60  # Frame Rate must be from 1 to 60 }"
- "${ 3 <= calibration_snapshots <= 20000  # a profile takes 3 to 20000 snapshots }"

templates:
  imports: from gnuradio import agon
  make: |-
    agon.qt_monitor(
        self.${detector},
        history_s=${history_s},
        frame_rate=${frame_rate},
        calibration_snapshots=${calibration_snapshots},
        profile_path=${profile_path},
        fixed_gain=${fixed_gain})
    ${gui_hint() % 'self.{}.widget'.format(id)}

documentation: |-
  Shows what an Interference Monitor or an LR-FHSS Recognizer finds: one state (clean, interference, no carrier, no data), the spectrum with what lies under the carrier, a time-frequency picture with events boxed, the constellation or the LR-FHSS labels, probability and INR over time, and a list of events. It draws at a fixed rate, and the stream never waits for it.

  events: the detector's port of that name.
  Input and results, for LR-FHSS only: the recognizer's IQ output, and its results.

  Detector: which of the two is shown.
  Detector's Block ID: the ID in that block's properties. Spectra, the state, the sample rate and the centre are fetched from it.
  History: the length of the time axis.
  Frame Rate: drawings a second.

  The Calibrate button learns a profile while the link is clean, and puts it in force; far weaker interference is then found.
  Snapshots to Learn From: 200 give full sensitivity in each snapshot.
  Save Profile To: a file for the monitor's Profile next time. Empty saves nothing.
  Receiver Has Fixed Gain: no AGC, so that a raised noise floor is interference.

file_format: 1
