# SPDX-License-Identifier: GPL-3.0-or-later
"""`python -m agon_cli` is the `agon` command."""

import sys

from .main import main

sys.exit(main())
