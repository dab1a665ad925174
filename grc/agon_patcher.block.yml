# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_patcher
label: Patcher
category: '[Agon]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '2'
- id: columns
  label: Columns per Snapshot
  dtype: int
  default: '16'
- id: bins
  label: Bins
  dtype: int
  default: '128'
- id: patch_columns
  label: Patch Columns
  dtype: int
  default: '16'
- id: patch_bins
  label: Patch Bins
  dtype: int
  default: '16'

inputs:
- domain: stream
  dtype: float
  vlen: ${ bins }
  multiplicity: ${ channels }

outputs:
- label: tokens
  domain: stream
  dtype: float
  vlen: ${ channels * columns * bins }

asserts:
- "${ channels >= 1  # Channels must be at least 1 }"
- "${ 1 <= patch_columns <= columns and columns % patch_columns == 0  # Patch Columns must divide Columns per Snapshot }"
- "${ 1 <= patch_bins <= bins and bins % patch_bins == 0  # Patch Bins must divide Bins }"

templates:
  imports: from gnuradio import agon
  make: agon.patcher(channels=${channels}, columns=${columns}, bins=${bins}, patch_columns=${patch_columns}, patch_bins=${patch_bins})

documentation: |-
  Gathers time-frequency columns into snapshots, and cuts each into the patches that a network takes as tokens. Values are only rearranged.

  Inputs: one for each channel, each a vector of Bins floats a column.
  Output: one vector of Channels x Columns x Bins floats a snapshot. Tokens run through frequency first, then time; inside a token the order is channel, column, bin. Each tag on input 0 moves to the snapshot that holds its column.

  Patches must tile the snapshot: Columns is a multiple of Patch Columns, and Bins of Patch Bins.

file_format: 1
