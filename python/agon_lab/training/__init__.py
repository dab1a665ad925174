# SPDX-License-Identifier: GPL-3.0-or-later
"""Training and export. `examples` imports without torch; the other modules need it."""
