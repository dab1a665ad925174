# SPDX-License-Identifier: GPL-3.0-or-later
"""Network addresses as users type them."""

import argparse
from typing import NamedTuple
from urllib.parse import urlsplit


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def address(text: str) -> Address:
    """``[HOST:]PORT``, with or without ``tcp://``. The host is loopback unless it is given."""
    location = text.removeprefix("tcp://")
    try:
        parts = urlsplit(f"//{location}" if ":" in location else f"//:{location}")
        if parts.port is not None and not parts.path:
            host = parts.hostname or "localhost"
            return Address({"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(host, host), parts.port)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not an address; write PORT or HOST:PORT")


def endpoint(text: str) -> str:
    """A ZeroMQ endpoint to connect to: an ``address``, or one of another transport."""
    return text if "://" in text and not text.startswith("tcp://") else f"tcp://{address(text)}"
