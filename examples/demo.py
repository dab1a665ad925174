# SPDX-License-Identifier: GPL-3.0-or-later
"""Hide five interferers under a satellite carrier, find them, and draw what happened."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from demo_picture import Box, draw

from agon_dsp.recordings import open_recording

DEFAULT_PICTURE = Path(__file__).resolve().parents[1] / "build" / "demo" / "demo.png"


def agon(*arguments: str | Path) -> str:
    """Runs the `agon` command, whose `detect` is a flowgraph around `interference_monitor`."""
    command = [sys.executable, "-m", "agon_cli", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr.strip())
    return result.stdout


def injected_box(annotation: dict[str, Any]) -> Box:
    keys = ("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge")
    place = (annotation[f"core:{key}"] for key in keys)
    return Box(annotation["core:label"], annotation["agon:inr_db"], *place)


def found_box(event: dict[str, Any]) -> Box:
    keys = ("kind", "inr_db", "sample_start", "sample_count", "freq_lower_hz", "freq_upper_hz")
    return Box(*(event[key] for key in keys))


def describe(box: Box, rate_hz: float) -> str:
    start_ms, stop_ms = box.span_ms(rate_hz)
    return (
        f"{box.name:<10} {box.level:>7} {start_ms:5.1f} to {stop_ms:4.1f} ms "
        f"{box.lower_hz / 1e6:+4.0f} to {box.upper_hz / 1e6:+3.0f} MHz"
    )


def print_comparison(injected: list[Box], found: list[Box], rate_hz: float) -> None:
    width = len(describe(injected[0], rate_hz))
    print(f"{'Injected, with its INR':<{width}} | Found")
    unexplained = list(found)
    for truth in injected:
        match = next((event for event in unexplained if event.shares_time_with(truth)), None)
        print(f"{describe(truth, rate_hz)} | {describe(match, rate_hz) if match else 'missed'}")
        if match:
            unexplained.remove(match)
    for event in unexplained:
        print(f"{'nothing':<{width}} | {describe(event, rate_hz)}")
    print(
        f"\nFound {len(found) - len(unexplained)} of {len(injected)} interferers, "
        f"with {len(unexplained)} other events."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, default=DEFAULT_PICTURE, help="a PNG file")
    picture = parser.parse_args().picture

    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture.sigmf-meta"
        agon("simulate", capture)
        records = list(map(json.loads, agon("detect", capture, "--jsonl", "-").splitlines()))
        metadata = json.loads(capture.read_text())
        recording = open_recording(capture)
        injected = [injected_box(annotation) for annotation in metadata["annotations"]]
        found = [found_box(record) for record in records if record["type"] == "event"]

        description = metadata["global"]["core:description"]
        print(f"{description}.\nThe detector is told only the sample rate.\n")
        print_comparison(injected, found, recording.sample_rate_hz)
        snapshots = [record for record in records if record["type"] == "snapshot"]
        figure = draw(recording, metadata["global"]["agon:simulation"], injected, found, snapshots)
    try:
        picture.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(picture, format=picture.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot save the picture: {error}")
    print(f"The picture is in {picture}")


if __name__ == "__main__":
    main()
