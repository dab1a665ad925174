# SPDX-License-Identifier: GPL-3.0-or-later
"""Speed of `recording_source` into a null sink, from files in the page cache."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from gnuradio import agon, blocks, gr

SAMPLE_COUNT = 1 << 24
RUNS = 7


def seconds_to_play(path: Path) -> float:
    graph = gr.top_block()
    graph.connect(agon.recording_source(path, 1e6), blocks.null_sink(gr.sizeof_gr_complex))
    started_s = time.perf_counter()
    graph.run()
    return time.perf_counter() - started_s


def main() -> None:
    levels = np.random.default_rng(0).integers(-9000, 9000, (SAMPLE_COUNT, 2), dtype=np.int16)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (levels / np.float32(32768)).tofile(folder / "raw.cf32")
        levels.tofile(folder / "raw.ci16")
        levels.astype(np.uint8).tofile(folder / "raw.cu8")
        soundfile.write(folder / "stereo.wav", levels, 48000)
        soundfile.write(folder / "mono.wav", levels[:, 0], 48000)
        for path in sorted(folder.iterdir()):
            seconds = median(seconds_to_play(path) for _ in range(RUNS))
            print(f"{path.name:12}{SAMPLE_COUNT / seconds / 1e6:6.0f} MS/s")


if __name__ == "__main__":
    main()
