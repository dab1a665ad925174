# SPDX-License-Identifier: GPL-3.0-or-later
"""What a live monitor judges when its source is faster than it is."""

import time
from typing import Any

import numpy as np
from gnuradio import agon, blocks, gr

from agon_lab.simulation.interferers import draw_interferer
from agon_lab.simulation.link import Link, simulate

PERIOD = 1 << 20
RUN_S = 5


def run(samples: list[complex], rate_hz: float, count: int, overload: str) -> tuple[float, Any]:
    """The seconds that the source took to send its samples, and the monitor."""
    monitor = agon.interference_monitor(rate_hz, threads=0, overload=overload)
    chain = [blocks.vector_source_c(samples, repeat=True), blocks.head(8, count)]
    for block in chain:
        block.set_min_output_buffer(0, 1 << 18)
    chain += [blocks.throttle(8, rate_hz)] if overload == "skip" else []
    flowgraph = gr.top_block()
    flowgraph.connect(*chain, monitor, blocks.null_sink(8))
    flowgraph.start()
    started_s = time.monotonic()
    while chain[-1].nitems_written(0) < count:
        time.sleep(0.01)
    took_s = time.monotonic() - started_s
    flowgraph.wait()
    return took_s, monitor


def main() -> None:
    rng, link = np.random.default_rng(0), Link(cnr_db=20)
    lasting = draw_interferer("narrow", link.carrier, 10, 0, PERIOD, rng)
    samples = np.concatenate(list(simulate(link, [lasting], PERIOD, rng))).tolist()
    capacity_hz = 40 * PERIOD / run(samples, 1e6, 40 * PERIOD, "wait")[0]
    print(f"One thread judges {capacity_hz / 1e6:.1f} MS/s. One interferer lasts throughout.")
    for excess in (0.5, 1.25, 3):
        rate_hz = excess * capacity_hz
        took_s, monitor = run(samples, rate_hz, int(RUN_S * rate_hz), "skip")
        status = monitor.status()
        print(
            f"{excess:4} times that: {RUN_S} s of samples took {took_s:.2f} s, "
            f"{status['samples_judged'] / status['samples_in']:.0%} judged, "
            f"{status['gaps']} gaps, {status['events']} events"
        )


if __name__ == "__main__":
    main()
