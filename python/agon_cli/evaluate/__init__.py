# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon evaluate`: measure a model on a benchmark, or on a capture with known truth."""

from ..variants import Variants

VARIANTS = Variants(
    "--benchmark",
    ("carrier", "transponder", "lrfhss", "orbit", "public", "capture"),
    {"--truth": "capture"},
)
