# SPDX-License-Identifier: GPL-3.0-or-later
"""Time candidate shapes of the field network in ONNX Runtime: batch 1, float32, one thread.

Usage: network_shapes.py [WIDTH,BLOCKS,HEADS ...]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from agon_lab.network.agon import Agon
from agon_lab.network.config import FIELD
from agon_lab.training.export import export_onnx

CANDIDATES = ["32,2,2", "48,2,2", "64,1,4", "64,2,2", "64,2,4", "64,3,2"]
ROUNDS = 30
RUNS_PER_ROUND = 200


def time_model(path: Path) -> tuple[float, int]:
    """Microseconds of CPU a snapshot in the best round, and the nodes left after optimisation."""
    optimised_path = path.with_suffix(".optimised.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = str(optimised_path)
    options.log_severity_level = 3  # it warns that the optimised file suits only this CPU
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    random = np.random.default_rng(0)
    inputs = {
        entry.name: random.standard_normal((1, *entry.shape[1:]), dtype=np.float32)
        for entry in session.get_inputs()
    }
    rounds_s = []
    for _ in range(ROUNDS):
        start_s = time.thread_time()
        for _ in range(RUNS_PER_ROUND):
            session.run(None, inputs)
        rounds_s.append(time.thread_time() - start_s)
    return min(rounds_s) / RUNS_PER_ROUND * 1e6, len(onnx.load(optimised_path).graph.node)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=CANDIDATES, metavar="WIDTH,BLOCKS,HEADS")
    arguments = parser.parse_args()
    print("width blocks heads parameters nodes     µs")
    for shape in arguments.shapes:
        width, blocks, heads = map(int, shape.split(","))
        network = Agon(
            replace(FIELD, width=width, blocks=blocks, heads=heads, feed_forward_width=2 * width)
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "candidate.onnx"
            export_onnx(network, path, {})
            cost_us, nodes = time_model(path)
        parameters = sum(parameter.numel() for parameter in network.parameters())
        print(
            f"{width:5} {blocks:6} {heads:5} {parameters:10} {nodes:5} {cost_us:6.1f}", flush=True
        )


if __name__ == "__main__":
    main()
