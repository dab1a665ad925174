# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon simulate`: recordings and data sets with known interference."""

from ..variants import Variants

VARIANTS = Variants("--benchmark", ("carrier", "transponder", "lrfhss", "orbit"))
