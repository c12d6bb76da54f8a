#!/usr/bin/env python3
"""Follow the resident memory of a long run at 1 kHz on the emulator.

Exits 1 if it grows by more than 1 MiB from the end of the first fifth of the run to its end.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIO = Path(__file__).with_name("loop_sway.toml")
SAMPLES = 10
MAX_GROWTH_MIB = 1.0


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/tiptilt")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--priority", type=int, help="SCHED_FIFO priority; the default is SCHED_OTHER")
    args = parser.parse_args()

    sizes_mib = []
    with tempfile.TemporaryDirectory() as folder:
        command = [
            args.binary,
            "run",
            str(SCENARIO),
            "--plant",
            "emulator",
            "--out",
            folder,
        ]
        command += [f"--set=duration_s={args.seconds}", "--log-level=warn"]
        command += [f"--set=loop.priority={args.priority}"] if args.priority else []
        with subprocess.Popen(command) as run:
            for sample in range(1, SAMPLES + 1):
                time.sleep(args.seconds / SAMPLES)
                if run.poll() is not None:
                    sys.exit("the run ended early")
                sizes_mib.append(resident_mib(run.pid))
                print(
                    f"{sample * args.seconds / SAMPLES:6.0f} s {sizes_mib[-1]:7.2f} MiB",
                    flush=True,
                )
    settled_mib = sizes_mib[SAMPLES // 5 - 1 :]
    growth_mib = max(settled_mib) - settled_mib[0]
    print(f"growth after the first fifth: {growth_mib:.2f} MiB")
    return int(run.returncode != 0 or growth_mib > MAX_GROWTH_MIB)


if __name__ == "__main__":
    sys.exit(main())
