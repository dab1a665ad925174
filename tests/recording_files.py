# SPDX-License-Identifier: GPL-3.0-or-later
"""Small recordings, written without the code under test."""

import json

import numpy as np

# Whole multiples of 1/128, which every sample format holds exactly.
LEVELS = np.random.default_rng(1).integers(-128, 128, (1000, 2))
SAMPLES = ((LEVELS[:, 0] + 1j * LEVELS[:, 1]) / 128).astype(np.complex64)


def encoded(levels, datatype):
    """The bytes of `levels` / 128 in a SigMF datatype."""
    component, _, order = datatype[1:].partition("_")
    kind, bits = component[0], int(component[1:])
    shift = bits - 8
    numbers = {"f": levels / 128, "i": levels << shift, "u": (levels + 128) << shift}[kind]
    return numbers.astype(f"{'>' if order == 'be' else '<'}{kind}{bits // 8}").tobytes()


def core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def sigmf_pair(folder, captures=None, data=None, annotations=(), **header):
    """Write pass.sigmf-meta and its data; by default SAMPLES at 1 kS/s."""
    header = {"datatype": "cf32_le", "sample_rate": 1000, "version": "1.2.0"} | header
    document = {
        "global": core(**{key: value for key, value in header.items() if value is not None}),
        "captures": [core(sample_start=0)] if captures is None else captures,
        "annotations": list(annotations),
    }
    data_path = folder / header.get("dataset", "pass.sigmf-data")
    data_path.write_bytes(SAMPLES.tobytes() if data is None else data)
    meta_path = folder / "pass.sigmf-meta"
    meta_path.write_text(json.dumps(document))
    return meta_path


def raw_file(folder, name="pass.cf32", datatype="cf32_le"):
    path = folder / name
    path.write_bytes(encoded(LEVELS, datatype))
    return path


def tdms_file(folder, channels, properties, segments=1):
    """Write the arrays in `channels`, by name, to the group "rf" of pass.tdms."""
    from nptdms import ChannelObject, TdmsWriter

    path = folder / "pass.tdms"
    with TdmsWriter(path) as writer:
        for index in range(segments):
            writer.write_segment(
                [
                    ChannelObject("rf", name, np.array_split(values, segments)[index], properties)
                    for name, values in channels.items()
                ]
            )
    return path


def file_meta_file(folder, samples=SAMPLES, rate_hz=1e3, tags=(), detached=False, segment=300):
    from gnuradio import blocks, gr

    path = folder / "pass.dat"
    sink = blocks.file_meta_sink(
        8, str(path), rate_hz, max_segment_size=segment, detached_header=detached
    )
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(samples, tags=list(tags)), sink)
    graph.run()
    sink.close()
    return path
