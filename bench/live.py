# SPDX-License-Identifier: GPL-3.0-or-later
"""The CPU time of live input: an analyser through its server, and `agon monitor` on ZeroMQ."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, zeromq
from gnuradio.agon.rfsa_analyser import Analyser, Tuning
from gnuradio.agon.rfsa_server import RemoteAnalyser

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rfsa_stand_in import RESOURCE, StandIn  # type: ignore[import-not-found]
from simulated_links import SNAPSHOT, capture  # type: ignore[import-not-found]

FETCHES, FETCH_SAMPLES = 5, 200_000
STREAM_RATE_HZ, STREAM_S = 2.4e6, 20


def time_fetches() -> None:
    out = np.empty(FETCH_SAMPLES, np.complex64)
    with StandIn(np.resize(capture(), 2 * FETCHES * FETCH_SAMPLES)) as server:
        analyser = RemoteAnalyser(RESOURCE, "", "", server.address, "bench")
        analyser.tune(Tuning(10e6, 1e9, 0))
        analyser.initiate()
        for name, fetch in (("nirfsa", Analyser.fetch), ("rfsa_source", RemoteAnalyser.fetch)):
            started_s = time.thread_time()
            count = sum(fetch(analyser, out)[0] for _ in range(FETCHES))
            rate_hz = count / (time.thread_time() - started_s)
            print(f"{name} fetches {rate_hz / 1e6:.1f} MS a CPU second")
        analyser.close()


def time_monitor(*options: str) -> None:
    sink = zeromq.pub_sink(8, 1, "tcp://127.0.0.1:*", pass_tags=True)
    source = blocks.vector_source_c(capture(())[: 48 * SNAPSHOT].tolist(), repeat=True)
    flowgraph = gr.top_block()
    flowgraph.connect(source, blocks.throttle(8, STREAM_RATE_HZ), sink)
    flowgraph.start()
    line = ["agon", "monitor", "--zmq", sink.last_endpoint(), "--rate", str(STREAM_RATE_HZ)]
    line += ["--count", str(int(STREAM_S * STREAM_RATE_HZ)), *options]
    child = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert child.stdout
    summary = json.loads(child.stdout.read().splitlines()[-1])
    usage = os.wait4(child.pid, 0)[2]
    flowgraph.stop()
    flowgraph.wait()
    print(
        f"agon monitor {' '.join(options)}: {usage.ru_utime + usage.ru_stime:.1f} CPU seconds for "
        f"{STREAM_S} s, {summary['samples_judged'] / summary['samples_in']:.1%} judged"
    )


if __name__ == "__main__":
    time_fetches()
    time_monitor()
    time_monitor("--snapshots")
