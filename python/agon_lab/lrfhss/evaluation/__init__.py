# SPDX-License-Identifier: GPL-3.0-or-later
"""Measuring recognisers on the LR-FHSS benchmark."""
