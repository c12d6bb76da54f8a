#!/usr/bin/env python3
"""Run an hour of simulated time on the twin, report included, and print its peak memory.

Needs a release build. Exits 1 at 100 MB or more.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/tiptilt"
LIMIT_MB = 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--scenario", default="tension")
    parser.add_argument("--seconds", type=int, default=3600)
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")

    with tempfile.TemporaryDirectory() as folder:
        command = [args.binary, "run", args.scenario, f"--set=duration_s={args.seconds}"]
        run = subprocess.run([*command, f"--out={folder}/run"], capture_output=True, text=True, check=False)
        if run.returncode != 0:
            sys.exit(f"the run exited with {run.returncode}:\n{run.stdout}{run.stderr}")
        recording_mb = Path(folder, "run/run.mcap").stat().st_size / 1e6
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = usage.ru_maxrss * 1024 / 1e6  # Linux counts in KiB
    print(
        f"{args.seconds} s of {args.scenario}: {peak_mb:.0f} MB at most (limit {LIMIT_MB}), "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, a recording of {recording_mb:.0f} MB"
    )
    return 0 if peak_mb < LIMIT_MB else 1


if __name__ == "__main__":
    sys.exit(main())
