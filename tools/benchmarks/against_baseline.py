#!/usr/bin/env python3
"""Time the hot paths of this build and of version 0.1, in turns, beside MuJoCo.

Needs a release build of each, two idle processors and `pip install numpy scipy mujoco`. Exits 1 if a
speed-up is below its target.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import taut_ring_peers as peers
from loop_timing import time_loop
from sweep_scaling import SWEEP
from taut_ring import RELEASE_BUILD, SECONDS, SEGMENTS, STEP_S, children_cpu_s, run_twin

SWEEP_RUNS = 50
# A percentile scatters much more between runs than within one, so it gets many short runs.
LOOP_SECONDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    measure: Callable[[Path], float]
    target: float
    # Other load only ever adds processor time, but a percentile scatters both ways.
    pick: Callable[[list[float]], float] = min


def command_cpu_ms(binary: Path, *arguments: str) -> float:
    """Of all threads, from the process's start until its files are written."""
    with tempfile.TemporaryDirectory() as folder:
        before_s = children_cpu_s()
        subprocess.run([binary, *arguments, f"--out={folder}/out"], check=True, capture_output=True)
        return 1e3 * (children_cpu_s() - before_s)


def step_us(binary: Path) -> float:
    return 1e6 * run_twin(binary, SEGMENTS).cpu * STEP_S / SECONDS


def sweep_run_ms(binary: Path) -> float:
    options = [f"--runs={SWEEP_RUNS}", "--jobs=1", "--min-pass-rate=0"]
    return command_cpu_ms(binary, "sweep", *SWEEP, *options) / SWEEP_RUNS


def recorded_run(*words: str) -> Case:
    name = f"A recorded run of `{' '.join(words)}`, ms"
    return Case(name, lambda binary: min(command_cpu_ms(binary, "run", *words) for _ in range(5)), 1.0)


def compute(policy: str, priority: int | None) -> Case:
    def p99_us(binary: Path) -> float:
        return time_loop(str(binary), LOOP_SECONDS, priority, 0.0).compute_p99

    return Case(f"p99 compute at 1 kHz, {policy}, µs", p99_us, 1.5, statistics.median)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="a release build of version 0.1")
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--priority", type=int, help="also time the loop under SCHED_FIFO at this priority")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("need --rounds >= 1")
    binaries = [args.baseline.resolve(), args.binary.resolve()]
    for binary in binaries:
        if not binary.is_file():
            parser.error(f"{binary} is missing; run `cargo build --release`")

    stepping, whole_run = Case("A step of the taut ring, µs", step_us, 1.4), recorded_run("taut-ring")
    cases = [stepping, Case("A run in a sweep of `tension`, ms", sweep_run_ms, 1.5), whole_run]
    # Any setting of the user's has to be validated, which built-in files are spared.
    cases += [recorded_run("tension"), recorded_run("tension", "--set", "loop.rate_hz=100")]
    cases += [compute("SCHED_OTHER", None)]
    cases += [compute("SCHED_FIFO", args.priority)] if args.priority else []

    print("| | 0.1 | This build | Speed-up | Target |\n|---|---|---|---|---|")
    figures, is_met = {}, True
    for case in cases:
        rounds = [[case.measure(binary) for binary in binaries] for _ in range(args.rounds)]
        old, figures[case] = (case.pick(list(column)) for column in zip(*rounds, strict=True))
        speed_up = old / figures[case]
        is_met &= speed_up >= case.target
        cells = [case.name, f"{old:.3g}", f"{figures[case]:.3g}", f"{speed_up:.2f}", str(case.target)]
        print("|", " | ".join(cells), "|", flush=True)

    peer_s = min(peers.run_mujoco(SEGMENTS, SECONDS, STEP_S).cpu for _ in range(args.rounds))
    peer_us = 1e6 * peer_s * STEP_S / SECONDS
    print(f"\nMuJoCo takes {peer_us:.1f} µs a step.")
    print(f"Stepping is {peer_us / figures[stepping]:.1f} times as fast,")
    print(f"and a recorded run {1e3 * peer_s / figures[whole_run]:.1f} times.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
