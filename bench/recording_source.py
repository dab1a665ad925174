# SPDX-License-Identifier: GPL-3.0-or-later
"""CPU time of `recording_source` into a null sink, from files in the page cache."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from gnuradio import agon, blocks, gr
from nptdms import ChannelObject, TdmsWriter

SAMPLE_COUNT = 1 << 24
RUNS = 7


def seconds_to_play(path: Path) -> float:
    graph = gr.top_block()
    graph.connect(agon.recording_source(path, 1e6), blocks.null_sink(gr.sizeof_gr_complex))
    started_s = time.process_time()
    graph.run()
    return time.process_time() - started_s


def write_tdms(path: Path, channels: dict[str, np.ndarray], **properties: str) -> None:
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("rf", *each, properties) for each in channels.items()])


def write_file_meta(path: Path, raw_path: Path) -> None:
    graph, sink = gr.top_block(), blocks.file_meta_sink(gr.sizeof_gr_complex, str(path), 1e6)
    graph.connect(blocks.file_source(gr.sizeof_gr_complex, str(raw_path)), sink)
    graph.run()
    sink.close()


def main() -> None:
    levels = np.random.default_rng(0).integers(-9000, 9000, (SAMPLE_COUNT, 2), dtype=np.int16)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (levels / np.float32(32768)).tofile(folder / "raw.cf32")
        levels.tofile(folder / "raw.ci16")
        levels.astype(np.uint8).tofile(folder / "raw.cu8")
        soundfile.write(folder / "stereo.wav", levels, 48000)
        soundfile.write(folder / "mono.wav", levels[:, 0], 48000)
        write_tdms(folder / "pair.tdms", {"I": levels[:, 0].copy(), "Q": levels[:, 1].copy()})
        write_tdms(
            folder / "interleaved.tdms",
            {"rx": levels.ravel() / np.float32(32768)},
            NI_RF_WaveformType="InterleavedIQCluster",
        )
        write_file_meta(folder / "file_meta.dat", folder / "raw.cf32")
        for path in sorted(folder.iterdir()):
            seconds = median(seconds_to_play(path) for _ in range(RUNS))
            print(f"{path.name:18}{SAMPLE_COUNT / seconds / 1e6:6.0f} million samples a CPU second")


if __name__ == "__main__":
    main()
