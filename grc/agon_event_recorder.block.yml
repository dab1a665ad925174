# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_event_recorder
label: Event Recorder
category: '[Agon]'
flags: [python]

parameters:
- id: folder
  label: Folder
  dtype: dir_select
  default: events
- id: samp_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: before_s
  label: Before Event (s)
  dtype: real
  default: '1'
- id: budget_mb
  label: Disk Budget (MB)
  dtype: real
  default: '2000'
- id: overload
  label: Slow Disk
  dtype: enum
  default: '"wait"'
  options: ['"wait"', '"skip"']
  option_labels: [Wait (files), Cut short (live)]
- id: memory_mb
  label: History Limit (MB)
  dtype: real
  default: '256'
  hide: part
- id: center_freq
  label: Centre (Hz)
  dtype: raw
  default: None
  hide: part
- id: first_sample
  label: First Sample
  dtype: int
  default: '0'
  hide: part

inputs:
- domain: stream
  dtype: complex

asserts:
- ${ len(folder) > 0 or not "Choose a Folder for the recordings" }
- ${ samp_rate > 0 or not "Sample Rate must be above 0" }
- ${ before_s >= 0 or not "Before Event cannot be negative" }
- ${ budget_mb >= 0.1 or not "Disk Budget must be at least 0.1 MB" }
- ${ memory_mb >= 0.1 or not "History Limit must be at least 0.1 MB" }
- ${ first_sample >= 0 or not "First Sample cannot be negative" }

templates:
  imports: from gnuradio import agon
  make: |-
    agon.event_recorder(
        ${folder},
        ${samp_rate},
        before_s=${before_s},
        budget_mb=${budget_mb},
        memory_mb=${memory_mb},
        overload=${overload},
        center_freq=${center_freq},
        first_sample=${first_sample})
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_before_s(${before_s})

documentation: |-
  Saves the IQ before and during each event as an annotated SigMF recording of complex floats, 8 bytes a sample.

  Input: the output of an Interference Monitor or an LR-FHSS Recognizer.

  Folder: made if it is missing. Each recorder needs its own.
  Before Event: how much to save from before the event began, as far as the history reaches.
  Disk Budget: for all its recordings in the folder, from earlier runs too. The oldest are deleted to make room. It never deletes other files, nor a recording that you have renamed or annotated.
  Slow Disk: whether the stream waits for the disk, or the recording is cut short.
  History Limit: the most samples kept from the past. Up to twice as many may wait for the disk.
  Centre: hertz at the centre of the band, until an rx_freq tag says otherwise.
  First Sample: the same as in the block before it.

  Tags read: agon_event_start, agon_event_end, rx_time, rx_rate and rx_freq.

  A full disk is reported, and costs only that recording: the stream goes on.

file_format: 1
