# SPDX-License-Identifier: GPL-3.0-or-later
"""Time `agon detect` and the monitor block against the baseline, on one file in one run."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# NumPy and the rest stay out of this process, whose peak memory its children would inherit.
BENCH = Path(__file__).resolve().parent
AGON = (sys.executable, "-m", "agon_cli")
SAMPLE_RATE_HZ = 100e6
SNAPSHOT_SAMPLES = 16384
TINY_SNAPSHOTS = 16
PROFILE_SNAPSHOTS = 200
# Each modulation with a C/N in dB, a little over the least that it needs.
CNR_DB = {"BPSK": 14, "QPSK": 16, "8PSK": 18, "8QAM": 19, "16APSK": 22, "32APSK": 26}
INTERFERERS = ("narrow:3", "tone:-4", "sweep:3", "pulsed:2", "same-width:7")
INTERFERED_SHARE = 0.2

Command = Sequence[str | Path | float]


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def run(command: Command) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        start_s = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_s
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{text}")
    return Run(seconds, usage.ru_maxrss / 1024, text)


def make_files(folder: Path, modulation: str, snapshots: int) -> None:
    """Writes `long`, `tiny` and profile.json, all of one station."""

    def simulate(name: str, seed: int, length: int, *options: str) -> None:
        station = ("--modulation", modulation, "--cnr", CNR_DB[modulation], "--force")
        size = ("--seed", seed, "--snapshots", length)
        run([*AGON, "simulate", folder / name, *station, *size, *options])

    turn = snapshots * SNAPSHOT_SAMPLES // len(INTERFERERS)
    count = round(INTERFERED_SHARE * turn)
    interferers = (
        f"--interferer={interferer}:{index * turn + turn // 2}:{count}"
        for index, interferer in enumerate(INTERFERERS)
    )
    simulate("long", 1, snapshots, *interferers)
    simulate("tiny", 2, TINY_SNAPSHOTS, "--clean")
    simulate("clean", 3, PROFILE_SNAPSHOTS, "--clean")
    run([*AGON, "calibrate", folder / "clean.sigmf-meta", "--output", folder / "profile.json"])


def commands(folder: Path, name: str) -> dict[str, Command]:
    data = folder / f"{name}.sigmf-data"
    detect = (*AGON, "detect", data)
    jsonl, profile = ("--jsonl", folder / "records.jsonl"), ("--profile", folder / "profile.json")
    return {
        "`agon detect`": detect,
        "`agon detect --jsonl`": (*detect, *jsonl),
        "`agon detect --profile`": (*detect, *profile),
        "`agon detect --profile --jsonl`": (*detect, *profile, *jsonl),
        "`interference_monitor` flowgraph": (
            (sys.executable, BENCH / "monitor_flowgraph.py", data, SAMPLE_RATE_HZ)
        ),
    }


def judged_share(output: str) -> str:
    if output.startswith("{"):
        summary = json.loads(output)
        return f"{100 * summary['samples_judged'] / summary['samples_in']:.4g}%"
    return re.findall(r"Judged ([\d.]+%)", output)[0]


def table_rows(folder: Path, modulation: str, snapshots: int, repeats: int) -> list[list[str]]:
    output = run([sys.executable, BENCH / "baseline.py", folder / "long.sigmf-data"]).output
    baseline_ms_s, batch = re.findall(r"([\d.]+) MS/s at batch (\d+)", output)[0]
    rows = [[modulation, f"baseline, batch {batch}", baseline_ms_s, "1.0", "100%", "", ""]]
    tiny_commands = commands(folder, "tiny")
    for label, command in commands(folder, "long").items():
        start_up = min(run(tiny_commands[label]) for _ in range(repeats))
        whole = min(run(command) for _ in range(repeats))
        if whole.seconds < 1.2 * start_up.seconds:
            sys.exit("the file is too short to tell its time from start-up; raise --snapshots")
        samples = (snapshots - TINY_SNAPSHOTS) * SNAPSHOT_SAMPLES
        rate_ms_s = samples / (whole.seconds - start_up.seconds) / 1e6
        figures = (
            f"{rate_ms_s:.1f}",
            f"{rate_ms_s / float(baseline_ms_s):.1f}",
            judged_share(whole.output),
            f"{start_up.seconds:.2f}",
            f"{whole.peak_mb:.0f}",
        )
        rows.append([modulation, label, *figures])
    return rows


def hardware() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--snapshots", type=int, default=6000, help="in each file (default: %(default)s, 786 MB)")
    add("--repeats", type=int, default=3, help="the quickest run counts (default: %(default)s)")
    add(
        "--modulations",
        nargs="+",
        type=str.upper,
        choices=CNR_DB,
        default=["QPSK", "32APSK"],
        help="one file each, in turn (default: QPSK 32APSK)",
    )
    arguments = parser.parse_args()
    if arguments.snapshots <= TINY_SNAPSHOTS or arguments.repeats < 1:
        parser.error(f"--snapshots must be over {TINY_SNAPSHOTS}, and --repeats at least 1")

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for modulation in arguments.modulations:
            print(f"Simulating and timing {modulation}...", file=sys.stderr)
            make_files(Path(folder), modulation, arguments.snapshots)
            rows += table_rows(Path(folder), modulation, arguments.snapshots, arguments.repeats)

    levels = ", ".join(f"{name} at C/N {CNR_DB[name]} dB" for name in arguments.modulations)
    print(
        f"{hardware()}. Carrier benchmark, seed 1: {levels}; "
        f"{arguments.snapshots * SNAPSHOT_SAMPLES} samples each, {INTERFERED_SHARE:.0%} "
        f"interfered. Best of {arguments.repeats}. Start-up is the time of a file of "
        f"{TINY_SNAPSHOTS} snapshots, and is left out of the rate.\n"
    )
    header = ["carrier", "what", "MS/s", "× baseline", "judged", "start-up, s", "peak memory, MiB"]
    for row in [header, ["---"] * 2 + ["---:"] * 5, *rows]:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
