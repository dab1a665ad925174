# SPDX-License-Identifier: GPL-3.0-or-later
"""Multi-domain instance fusion, and the parts that make it the paper's, ours or a baseline."""
