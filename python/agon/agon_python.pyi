# SPDX-License-Identifier: GPL-3.0-or-later
# Compiled from bindings/, where the signatures are; help() shows them.
from typing import Any

def __getattr__(name: str) -> Any: ...
