# SPDX-License-Identifier: GPL-3.0-or-later
"""Publish records over ZeroMQ, and notice subscribers leaving."""

import socket
from collections.abc import Callable

import zmq

from .address import Address

_QUEUED_RECORDS = 10_000  # for each subscriber, which misses what comes beyond that
_LINGER_MS = 1000


class Publisher:
    """An XPUB socket, which to subscribers is a PUB socket. Not for two threads at once."""

    def __init__(self, address: Address, notify: Callable[[str, str], None]) -> None:
        self._notify = notify
        self.subscriptions = 0
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.XPUB)
        self._socket.sndhwm = _QUEUED_RECORDS
        self._socket.maxmsgsize = 4096  # subscribers send only their filters
        self._socket.setsockopt(zmq.XPUB_VERBOSER, 1)
        # A subscriber whose machine lost power sends no goodbye.
        self._socket.tcp_keepalive, self._socket.tcp_keepalive_idle = 1, 60
        try:
            # ZeroMQ binds to numeric addresses only.
            family, *_, bound = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
            self._socket.ipv6 = family == socket.AF_INET6
            self._socket.bind(f"tcp://{Address(str(bound[0]), address.port)}")
        except (OSError, zmq.ZMQError) as error:
            self.close()
            raise OSError(f"cannot publish on {address}: {error.strerror}") from error
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def send(self, record_json: bytes) -> None:
        self._socket.send(record_json)

    def count_subscriptions(self) -> None:
        while self._socket.poll(0):
            change = self._socket.recv()[:1]
            if change == b"\x01":
                self.subscriptions += 1
            elif change == b"\x00":
                self.subscriptions = max(0, self.subscriptions - 1)
                left = f"subscriptions left: {self.subscriptions}"
                self._notify("subscriber_lost", f"a subscriber of {self.endpoint} is gone; {left}")

    def close(self) -> None:
        self._context.destroy(_LINGER_MS)
