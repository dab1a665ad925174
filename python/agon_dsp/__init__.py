# SPDX-License-Identifier: GPL-3.0-or-later
"""Signal-processing kernels (`_native`) and recording readers, free of GNU Radio."""
