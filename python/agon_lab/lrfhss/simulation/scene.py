# SPDX-License-Identifier: GPL-3.0-or-later
"""One stretch of an uplink channel: what is in it, and its samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agon_lab.lrfhss import RECORD_S, STANDARD_BANDWIDTH_HZ
from agon_lab.lrfhss.simulation.air import Air, Box
from agon_lab.lrfhss.simulation.frame import DATA_RATES
from agon_lab.lrfhss.simulation.jammers import Jammer, add_jammer
from agon_lab.lrfhss.simulation.receiver import receive
from agon_lab.lrfhss.simulation.uplink import (
    Hop,
    add_frame,
    add_lora_packet,
    draw_frame,
    formats_for,
)
from agon_lab.simulation.waveforms import Samples


@dataclass(frozen=True)
class Scene:
    reference_db: float  # over the noise in the sampled band; frames are 0 to 10 dB under it
    frame_starts_s: tuple[float, ...]  # reactive jammers follow the first
    jammers: tuple[Jammer, ...] = ()
    first_repeats: bool = False  # its sender goes on, with pauses of up to 0.6 s
    first_frame_seed: int | None = None  # lets several scenes share that frame
    data_rate: str | None = None  # by default, either of the channel's two
    lora_packets: int = 0
    nuisances: tuple[str, ...] = ()
    rate_hz: float = 250e3
    bandwidth_hz: float = STANDARD_BANDWIDTH_HZ
    offset_hz: float = 0.0
    duration_s: float = RECORD_S
    varied: bool = False  # wider ranges than the benchmark's


class Rendered(NamedTuple):
    samples: Samples
    truth: dict[str, list[Box]]  # by label; never an empty list


def render(scene: Scene, rng: np.random.Generator) -> Rendered:
    air = Air(scene.rate_hz, scene.bandwidth_hz, scene.offset_hz, scene.duration_s)
    formats = [DATA_RATES[scene.data_rate]] if scene.data_rate else formats_for(scene.bandwidth_hz)

    def send(start_s: float, source: np.random.Generator = rng) -> list[Hop]:
        frames.append(
            draw_frame(formats[source.integers(len(formats))], start_s, source, scene.varied)
        )
        add_frame(air, frames[-1], scene.reference_db + rng.uniform(-10, 0), rng, scene.varied)
        return frames[-1]

    frames: list[list[Hop]] = []
    for start_s in scene.frame_starts_s:
        is_shared = not frames and scene.first_frame_seed is not None
        send(start_s, np.random.default_rng(scene.first_frame_seed) if is_shared else rng)
    followed = list(frames[0]) if frames else []
    while scene.first_repeats and followed and followed[-1].end_s < scene.duration_s:
        followed += send(followed[-1].end_s + rng.uniform(0, 0.6))
    for _ in range(scene.lora_packets):
        add_lora_packet(air, scene.reference_db + rng.uniform(-10, 10), rng)

    truth: dict[str, list[Box]] = {}
    for jammer in scene.jammers:
        if boxes := add_jammer(air, jammer, followed, rng, scene.varied):
            truth.setdefault(jammer.label, []).extend(boxes)
    receive(air, scene.nuisances, rng)
    return Rendered(air.samples, truth)
