#!/usr/bin/env python3
"""Time `tiptilt compare` on pairs of twin runs of a quarter, a half and a whole hour, at 100 Hz.

Exits 1 if the hour takes 10 s or 500 MB, or if four times the length costs over five times the CPU time.
It needs 1.5 GB in the temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SCENARIO = """
[tether]
attached = false

[[step]]
mode = "position"
target_m = [0.0, 0.0]
amplitude_m = [0.1, 0.05]
frequency_hz = 0.02
end_frequency_hz = 0.1
chirp_s = 3600
"""
DURATIONS_S = (900, 1800, 3600)
MAX_WALL_S = 10.0
MAX_PEAK_MB = 500.0
MAX_GROWTH = 5.0


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*command: object) -> Cost:
    started_s = time.monotonic()
    child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return Cost(time.monotonic() - started_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def compare(binary: str, duration_s: int, folder: Path) -> dict[str, Cost]:
    """The cost of comparing two recordings, and their two exports, with a report each time."""
    (folder / "sway.toml").write_text(f"duration_s = {duration_s}\n{SCENARIO}")
    for seed, name in enumerate("ab"):
        measure(binary, "run", folder / "sway.toml", "--seed", seed, "--out", folder / name)
        measure(binary, "export", folder / name, "--csv", folder / f"{name}.csv")
    return {
        kind: measure(
            binary, "compare", folder / f"a{ending}", folder / f"b{ending}", "--out", folder / "out"
        )
        for kind, ending in [("MCAP", ""), ("CSV", ".csv")]
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/tiptilt")
    args = parser.parse_args()

    results = []
    print("length  input    wall     CPU    peak")
    for duration_s in DURATIONS_S:
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(args.binary, duration_s, Path(folder)))
        for kind, (wall_s, cpu_s, peak_mb) in results[-1].items():
            print(f"{duration_s:4} s  {kind:5} {wall_s:5.2f} s {cpu_s:5.2f} s {peak_mb:4.0f} MB", flush=True)
    return any(
        hour.wall_s >= MAX_WALL_S or hour.peak_mb >= MAX_PEAK_MB or hour.cpu_s > MAX_GROWTH * quarter.cpu_s
        for quarter, hour in zip(results[0].values(), results[-1].values(), strict=True)
    )


if __name__ == "__main__":
    sys.exit(main())
