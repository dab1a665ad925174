# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon train`: train one of the shipped models afresh."""

from ..variants import Variants

VARIANTS = Variants("--network", ("field", "paper", "lrfhss"))
