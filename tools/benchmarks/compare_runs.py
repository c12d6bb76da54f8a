#!/usr/bin/env python3
"""Time `tiptilt compare` on pairs of twin runs of a quarter, a half and a whole hour, at 100 Hz.

Exits 1 if the hour takes 10 s or 500 MB, if four times the length costs over five times the CPU time, or
if an hour's recording is over 120 MB. It needs 1 GB in the temporary folder.

With `--hours`, it compares one pair of recordings of that length instead, and exits 1 if that takes 1 GB.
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
MAX_HOURLY_MB = 120.0
MAX_LONG_PEAK_MB = 1000.0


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


def record(binary: str, duration_s: float, folder: Path) -> float:
    """Make the runs `a` and `b`, and return the size of a recording in MB an hour."""
    (folder / "sway.toml").write_text(f"duration_s = {duration_s}\n{SCENARIO}")
    for seed, name in enumerate("ab"):
        measure(binary, "run", folder / "sway.toml", "--seed", seed, "--out", folder / name)
    return (folder / "a/run.mcap").stat().st_size / 1e6 * 3600 / duration_s


def compare_long(binary: str, hours: float) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hourly_mb = record(binary, 3600 * hours, folder)
        cost = measure(binary, "compare", folder / "a", folder / "b", "--out", folder / "out")
    print(f"{hours:g} h at {hourly_mb:.0f} MB an hour: {cost.cpu_s:.0f} s of CPU, peak {cost.peak_mb:.0f} MB")
    return cost.peak_mb >= MAX_LONG_PEAK_MB or hourly_mb > MAX_HOURLY_MB


def compare(binary: str, folder: Path) -> dict[str, Cost]:
    """The cost of comparing two recordings, and their two exports, with a report each time."""
    for name in "ab":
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
    parser.add_argument("--hours", type=float, help="compare one pair of this length, such as 10")
    args = parser.parse_args()
    if args.hours:
        return compare_long(args.binary, args.hours)

    results = []
    print("length  input    wall     CPU    peak")
    for duration_s in DURATIONS_S:
        with tempfile.TemporaryDirectory() as folder:
            hourly_mb = record(args.binary, duration_s, Path(folder))
            results.append(compare(args.binary, Path(folder)))
        for kind, (wall_s, cpu_s, peak_mb) in results[-1].items():
            print(f"{duration_s:4} s  {kind:5} {wall_s:5.2f} s {cpu_s:5.2f} s {peak_mb:4.0f} MB", flush=True)
    print(f"A recording takes {hourly_mb:.0f} MB an hour")
    return hourly_mb > MAX_HOURLY_MB or any(
        hour.wall_s >= MAX_WALL_S or hour.peak_mb >= MAX_PEAK_MB or hour.cpu_s > MAX_GROWTH * quarter.cpu_s
        for quarter, hour in zip(results[0].values(), results[-1].values(), strict=True)
    )


if __name__ == "__main__":
    sys.exit(main())
