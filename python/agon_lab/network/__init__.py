# SPDX-License-Identifier: GPL-3.0-or-later
"""The Agon network. `config` imports without torch; the other modules need it."""
