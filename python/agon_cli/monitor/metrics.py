# SPDX-License-Identifier: GPL-3.0-or-later
"""Serve the monitor's health to Prometheus."""

from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from .address import Address

_STATES = ("clean", "interference", "no_carrier", "no_data")
# By the heartbeat's field.
_GAUGES = {
    "cnr_db": ("agon_cnr_db", "C/N of the latest snapshot"),
    "inr_db": ("agon_inr_db", "INR of the latest snapshot, if it was flagged"),
    "probability": ("agon_probability", "Probability of interference in the latest result"),
    "judged_share": ("agon_judged_ratio", "Share of the last minute's samples that was judged"),
    "log_healthy": ("agon_log_healthy", "1 while the JSON Lines log can be written"),
    "subscriptions": ("agon_subscriptions", "Subscriptions to the ZeroMQ publisher"),
}
_CARRIER_GAUGES = {
    "cnr_db": ("agon_carrier_cnr_db", "C/N of each carrier's latest snapshot"),
    "interference": ("agon_carrier_flagged", "1 if that snapshot was flagged; absent if unjudged"),
}
_COUNTERS = {
    "events": "Events raised",
    "gaps": "Gap records",
    "samples_in": "Samples received and reported on",
    "samples_judged": "Samples judged",
    "samples_lost": "Samples lost before the detector",
    "records_dropped": "Records that the log had no room for",
}


class _Health(Collector):
    def __init__(self, health: Callable[[], dict[str, Any]]) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        health = self._health()
        state = GaugeMetricFamily("agon_state", "1 for the present state", labels=["state"])
        for name in _STATES:
            state.add_metric([name], health["state"] == name)
        yield state
        for field, (name, meaning) in _GAUGES.items():
            yield GaugeMetricFamily(name, meaning, health[field])  # None leaves the series out
        for field, (name, meaning) in _CARRIER_GAUGES.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["carrier"])
            for carrier in health["carriers"]:
                if carrier[field] is not None:
                    gauge.add_metric([str(carrier["carrier"])], float(carrier[field]))
            yield gauge
        for field, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"agon_{field}", meaning, health[field])


def serve_metrics(address: Address, health: Callable[[], dict[str, Any]]) -> str:
    """Serve until the process ends, and return the URL."""
    registry = CollectorRegistry()
    registry.register(_Health(health))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(address.port, address.host, registry)
    except OSError as error:
        raise OSError(f"cannot serve metrics on {address}: {error.strerror}") from error
    return f"http://{address._replace(port=server.server_port)}/metrics"
