# SPDX-License-Identifier: GPL-3.0-or-later
"""The scenes of the LR-FHSS benchmark, and the wider ones that the shipped model trains on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from agon_lab.lrfhss import LABELS, RECORD_S, STANDARD_BANDWIDTH_HZ
from agon_lab.lrfhss.simulation.jammers import Jammer
from agon_lab.lrfhss.simulation.scene import Scene

LABEL_SETS = [each for count in range(4) for each in combinations(LABELS, count)]
INRS_DB = tuple(range(-24, 17, 2))
MOST_DRIFT_HZ_PER_S = 350
STREAM_RECORDS = 6
# A usual sample rate for each width of channel.
RATE_BY_BANDWIDTH_HZ = {
    39062.5: 100e3,
    85937.5: 160e3,
    STANDARD_BANDWIDTH_HZ: 250e3,
    335937.5: 500e3,
    1523437.5: 2e6,
}

_NUISANCE_SHARES = {
    "neighbour": 0.12,
    "spurs": 0.1,
    "iq-imbalance": 0.15,
    "dc-spike": 0.25,
    "sloping-edges": 0.35,
    "gain-change": 0.06,
}


def record_scene(labels: Sequence[str], inr_db: float, rng: np.random.Generator) -> Scene:
    starts_s = rng.uniform(-0.3, 0.5, rng.integers(1, 4))
    return Scene(inr_db, tuple(starts_s), tuple(Jammer(label, inr_db) for label in labels))


def with_frames(scene: Scene, count: int, rng: np.random.Generator) -> Scene:
    """More frames, up to `count` in all, which overlap as the benchmark's do."""
    more = rng.uniform(-0.3, 0.5, max(count - len(scene.frame_starts_s), 0))
    return replace(scene, frame_starts_s=(*scene.frame_starts_s, *more))


def stream_scene(labels: Sequence[str], inr_db: float, rng: np.random.Generator) -> Scene:
    """Six records. Each interferer starts at any time in the first two, and is within ±5 dB."""
    duration_s = STREAM_RECORDS * RECORD_S
    others_s = rng.uniform(-2, duration_s, rng.poisson(0.6 * (duration_s + 2)))
    jammers = tuple(
        Jammer(
            label,
            inr_db + rng.uniform(-5, 5),
            start_s=rng.uniform(0, 2 * RECORD_S),
            drift_hz_per_s=rng.uniform(-1, 1) * MOST_DRIFT_HZ_PER_S,
        )
        for label in labels
    )
    starts_s = (rng.uniform(-1, 0), *others_s)
    return Scene(inr_db, starts_s, jammers, first_repeats=True, duration_s=duration_s)


def training_scene(rng: np.random.Generator) -> Scene:
    """A fifth are much as the benchmark's; the rest differ in any of the ways that users' do."""
    count = rng.choice(5, p=[0.2, 0.14, 0.22, 0.4, 0.04])
    labels = [str(label) for label in rng.choice(LABELS, count, replace=False)]
    lowest_db, highest_db = [(-27, -17), (-20, 18), (10, 45)][rng.choice(3, p=[0.3, 0.6, 0.1])]
    scene = record_scene(labels, rng.uniform(lowest_db, highest_db), rng)
    if rng.random() < 0.2:
        return replace(scene, varied=rng.random() < 0.5)
    nuisances = tuple(name for name, share in _NUISANCE_SHARES.items() if rng.random() < share)
    scene = replace(scene, varied=rng.random() < 0.7, nuisances=nuisances)
    return _vary_sampling(_vary_traffic(_vary_jammers(scene, rng), rng), rng)


def _vary_jammers(scene: Scene, rng: np.random.Generator) -> Scene:
    spread_db, drift = (
        rng.choice([0, 5, 8], p=[0.25, 0.55, 0.2]),
        rng.choice([0, 400], p=[0.3, 0.7]),
    )
    jammers = []
    for jammer in scene.jammers:
        jammer = replace(
            jammer,
            inr_db=max(jammer.inr_db + rng.uniform(-1, 1) * spread_db, -29),
            drift_hz_per_s=rng.uniform(-1, 1) * drift,
        )
        if (chance := rng.random()) < 0.17:
            jammer = replace(jammer, start_s=rng.uniform(0, RECORD_S - 0.1))
        elif chance < 0.25:
            jammer = replace(jammer, end_s=rng.uniform(0.1, RECORD_S))
        jammers.append(jammer)
    return replace(scene, jammers=tuple(jammers))


def _vary_traffic(scene: Scene, rng: np.random.Generator) -> Scene:
    if rng.random() < 0.17:  # a terminal next to the receiver
        scene = replace(scene, reference_db=rng.uniform(scene.reference_db, 60), varied=True)
    elif rng.random() < 0.1:
        scene = replace(scene, reference_db=scene.reference_db + rng.uniform(-25, 5))
    if rng.random() < 0.1:
        scene = replace(scene, lora_packets=int(rng.integers(1, 5)))
    if rng.random() < 0.5:
        starts_s = (rng.uniform(-1.5, 1), *rng.uniform(-2, 2, rng.integers(5)))
        scene = replace(scene, frame_starts_s=starts_s, first_repeats=rng.random() < 0.7)
    if (chance := rng.random()) < 0.07:
        return replace(scene, frame_starts_s=())
    if chance < 0.25:
        return with_frames(scene, int(rng.integers(4, 32)), rng)
    return with_frames(scene, int(rng.integers(32, 220)), rng) if chance < 0.265 else scene


def _vary_sampling(scene: Scene, rng: np.random.Generator) -> Scene:
    if rng.random() < 0.12:
        scene = replace(scene, duration_s=rng.uniform(0.51, RECORD_S))
    bandwidth_hz = float(rng.choice(list(RATE_BY_BANDWIDTH_HZ), p=[0.07, 0.02, 0.81, 0.075, 0.025]))
    rate_hz, offset_hz = RATE_BY_BANDWIDTH_HZ[bandwidth_hz], 0.0
    if rng.random() < 0.4:
        rate_hz = max(
            rate_hz * rng.uniform(0.5, 1.3 if bandwidth_hz < 1e6 else 1), bandwidth_hz * 1.02
        )
        offset_hz = rng.choice([0, rng.uniform(-0.5, 0.5) * (rate_hz - bandwidth_hz)])
    if bandwidth_hz != STANDARD_BANDWIDTH_HZ:
        # The same INR is easier to see in more samples, and harder in fewer.
        shift_db = 10 * np.log10(scene.rate_hz / rate_hz) * rng.uniform(0, 0.5)
        jammers = tuple(replace(each, inr_db=each.inr_db + shift_db) for each in scene.jammers)
        scene = replace(
            scene, jammers=jammers, lora_packets=0, frame_starts_s=scene.frame_starts_s[:32]
        )
    return replace(scene, rate_hz=rate_hz, bandwidth_hz=bandwidth_hz, offset_hz=offset_hz)
