#!/usr/bin/env python3
"""Time the loop at 1 kHz on the emulator, in turns with cyclictest under the same policy.

Exits 1 if, with spinning on, the median p99 lateness is worse than cyclictest's or the median
p99 compute time is over 2% of the period.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

PERIOD_US = 1000
HISTOGRAM_US = 50_000
SCENARIO = Path(__file__).with_name("loop_sway.toml")


@dataclass
class Figures:
    """Microseconds, but for the count of missed cycles."""

    late_p50: float
    late_p99: float
    late_p999: float
    late_max: float
    compute_p99: float = float("nan")
    missed: float = float("nan")


def time_loop(binary: str, seconds: int, priority: int | None, spin_s: float) -> Figures:
    # A stall of the host should show in the figures, and not end the run.
    settings = [f"duration_s={seconds}", f"loop.spin_s={spin_s}", "limits.missed_share=0.9"]
    if priority:
        settings.append(f"loop.priority={priority}")
    with tempfile.TemporaryDirectory() as folder:
        command = [
            binary,
            "run",
            str(SCENARIO),
            "--plant",
            "emulator",
            "--out",
            folder,
            "--json",
        ]
        command += [f"--set={setting}" for setting in settings]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode or "running without" in run.stderr:
        sys.exit(f"the run does not count:\n{run.stderr}{run.stdout}")
    timing = json.loads(run.stdout)["timing"]
    late = timing["lateness_us"]
    return Figures(
        late["p50"],
        late["p99"],
        late["p999"],
        late["max"],
        timing["compute_us"]["p99"],
        timing["missed"],
    )


def time_cyclictest(seconds: int, priority: int | None) -> Figures:
    policy = ["--policy=fifo", f"--priority={priority}"] if priority else ["--policy=other"]
    with tempfile.NamedTemporaryFile() as results:
        # --default-system leaves the processor's idle states alone, as tiptilt does.
        command = [
            "cyclictest",
            "--quiet",
            "--default-system",
            f"--interval={PERIOD_US}",
            *policy,
        ]
        command += [
            f"--duration={seconds}",
            f"--histogram={HISTOGRAM_US}",
            f"--json={results.name}",
        ]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        thread = json.loads(Path(results.name).read_text())["thread"]["0"]
    samples = sorted(int(us) for us, count in thread["histogram"].items() for _ in range(count))
    samples += [HISTOGRAM_US] * (thread["cycles"] - len(samples))
    p50, p99, p999 = (samples[int(quantile * len(samples))] for quantile in (0.5, 0.99, 0.999))
    return Figures(p50, p99, p999, thread["max"])


def median(rounds: tuple[Figures, ...]) -> Figures:
    return Figures(*(statistics.median(column) for column in zip(*map(astuple, rounds), strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/tiptilt")
    parser.add_argument("--seconds", type=int, default=20, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--priority", type=int, help="SCHED_FIFO priority; the default is SCHED_OTHER")
    parser.add_argument("--spin-s", type=float, default=0.0002)
    args = parser.parse_args()

    rounds = [
        (
            time_cyclictest(args.seconds, args.priority),
            time_loop(args.binary, args.seconds, args.priority, 0.0),
            time_loop(args.binary, args.seconds, args.priority, args.spin_s),
        )
        for _ in range(args.rounds)
    ]
    peer, sleeping, spinning = map(median, zip(*rounds, strict=True))
    print("| µs | Lateness p50 | p99 | p99.9 | Max | Compute p99 | Missed cycles |")
    print("|---|---|---|---|---|---|---|")
    for name, figures in [
        ("cyclictest", peer),
        ("tiptilt", sleeping),
        ("tiptilt, spinning", spinning),
    ]:
        cells = [f"{value:.1f}".removesuffix(".0").replace("nan", "") for value in astuple(figures)]
        print(f"| {name} | {' | '.join(cells)} |")
    return int(spinning.late_p99 > peer.late_p99 or spinning.compute_p99 > 0.02 * PERIOD_US)


if __name__ == "__main__":
    sys.exit(main())
