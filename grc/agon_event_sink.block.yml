# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_event_sink
label: Event Sink
category: '[Agon]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
  default: '"-"'
- id: snapshots
  label: Write Snapshots
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: type
  label: Input Type
  dtype: enum
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    size: [gr.sizeof_gr_complex, gr.sizeof_float]
  hide: part

inputs:
- domain: stream
  dtype: ${ type }

asserts:
- "${ len(path) > 0  # File needs a name, or - for standard output }"

templates:
  imports: from gnuradio import agon
  make: agon.event_sink(${path}, snapshots=${snapshots}, item_size=${type.size})

documentation: |-
  Writes the records of an Interference Monitor, an LR-FHSS Recognizer or a Detector as JSON Lines: events, notices, gaps and the summary. It reads the agon_* tags of the stream, so it loses nothing, and writes each record as it arrives.

  File: "-" is standard output. An existing file is replaced only if it holds records. If writing fails, the stream ends and the reason is printed.
  Write Snapshots: also one line for every snapshot; 1.6 MB a second for a carrier of 40 MBd. The results of an LR-FHSS Recognizer, one every 2.1 s, are always written.
  Input Type: Float after a Detector, else Complex.

file_format: 1
