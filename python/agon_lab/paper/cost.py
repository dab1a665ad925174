# SPDX-License-Identifier: GPL-3.0-or-later
"""What one snapshot costs a network, on one CPU core."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import nn

from agon_lab.network.agon import Agon
from agon_lab.paper.baselines import Autoencoder

_RUNS = 30


@dataclass(frozen=True)
class Cost:
    parameters: int
    latency_ms: float  # CPU time, the least of several runs
    memory_mb: float  # the weights, and the most that tensors take during a run


def _one_snapshot(model: Agon | Autoencoder) -> Callable[[], object]:
    config = model.config
    tokens = torch.ones(1, config.patch_count, config.patch_size)
    statistics = torch.zeros(1, config.statistic_count)
    return lambda: model(tokens, statistics) if isinstance(model, Agon) else model.errors(tokens)


def _cpu_time_s(run: Callable[[], object]) -> float:
    start_s = time.thread_time()
    run()
    return time.thread_time() - start_s


def _peak_bytes(model: nn.Module, run: Callable[[], object]) -> int:
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        run()
    changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    weights = sum(parameter.nbytes for parameter in model.parameters())
    return int(weights + max(accumulate(event.nbytes() for event in changes)))


@torch.no_grad()
def measure_cost(model: Agon | Autoencoder) -> Cost:
    run, threads = _one_snapshot(model.eval()), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        latency_s = min(_cpu_time_s(run) for _ in range(_RUNS))
    finally:
        torch.set_num_threads(threads)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return Cost(parameters, 1e3 * latency_s, _peak_bytes(model, run) / 1e6)
