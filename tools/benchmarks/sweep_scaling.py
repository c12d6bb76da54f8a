#!/usr/bin/env python3
"""Time a Monte Carlo sweep of `tension` on one thread and on two, and merge two shards of it.

Needs a release build and two idle processors. Exits 1 unless two threads take under a minute for
1,000 runs and are at least 1.8 times as fast as one, memory is flat, and every result is the same.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/tiptilt"
SWEEP = [
    "tension",
    "--vary=twin.floater.mass_kg=uniform(0.9,1.1)",
    "--vary=twin.tether.youngs_modulus_pa=uniform(3.84e9,5.76e9)",
    "--vary=twin.tether.length_m=uniform(1.155,1.165)",
]
# Runs so short that there can be very many.
BLINK = ["position-lqr", "--set=duration_s=0.01", "--set=check=[]", "--set=tether.attached=false"]
LIMIT_S_A_RUN = 0.06
MIN_SPEED_UP = 1.8
MAX_GROWTH = 1.2


@dataclass(frozen=True)
class Measured:
    wall_s: float
    peak_mb: float
    files: dict[str, bytes]


def peak_mb_of(pid: int) -> float:
    """The child's own peak. `getrusage` would count this script's memory from before the `exec`."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")), 0.0)


def measure(binary: Path, out: Path, *arguments: str) -> Measured:
    started, peak_mb = time.perf_counter(), 0.0
    with subprocess.Popen([binary, "sweep", f"--out={out}", *arguments], stdout=subprocess.DEVNULL) as sweep:
        while sweep.poll() is None:
            peak_mb = max(peak_mb, peak_mb_of(sweep.pid))
            time.sleep(0.02)
    wall_s = time.perf_counter() - started
    if sweep.returncode not in (0, 1):
        sys.exit(f"the sweep exited with {sweep.returncode}")
    print(f"{out.name:>12}: {wall_s:6.1f} s, {peak_mb:5.1f} MB at most", flush=True)
    return Measured(wall_s, peak_mb, {file.name: file.read_bytes() for file in out.iterdir()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--runs", type=int, default=1000)
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")

    sweep = [*SWEEP, f"--runs={args.runs}"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one = measure(args.binary, folder / "one thread", *sweep, "--jobs=1")
        two = measure(args.binary, folder / "two threads", *sweep, "--jobs=2")
        shards = [folder / "shard 1", folder / "shard 2"]
        for number, shard in enumerate(shards, start=1):
            measure(args.binary, shard, *sweep, f"--shard={number}/2")
        merged = measure(args.binary, folder / "merged", "--merge", *map(str, shards))
        few, many = (
            measure(args.binary, folder / f"{runs} short", *BLINK, f"--runs={runs}", "--jobs=2")
            for runs in (args.runs, 20 * args.runs)
        )

    speed_up, limit_s = one.wall_s / two.wall_s, LIMIT_S_A_RUN * args.runs
    goals = {
        f"two threads take under {limit_s:.0f} s": two.wall_s < limit_s,
        f"they are {speed_up:.2f} times as fast as one, at least {MIN_SPEED_UP}": speed_up >= MIN_SPEED_UP,
        "twenty times the runs take no more memory": many.peak_mb <= MAX_GROWTH * few.peak_mb,
        "one thread, two threads and merged shards write the same bytes": one.files
        == two.files
        == merged.files,
    }
    for goal, is_met in goals.items():
        print("pass" if is_met else "FAIL", goal)
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
