# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon adapt`: fit a model to a station's own captures."""

from ..variants import Variants

VARIANTS = Variants("--detector", ("agon", "lrfhss"))
