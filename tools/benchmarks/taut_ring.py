#!/usr/bin/env python3
"""Run the taut ring on the twin and on MuJoCo, side by side, and print accuracy and speed.

Needs a release build and `pip install numpy scipy mujoco`. Exits 1 if a target is missed.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import taut_ring_peers as peers
from taut_ring_peers import EA, LENGTH, OMEGA, PULL, START_TENSION, Run

RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/tiptilt"
SECONDS = 10  # the length of the taut-ring scenario
STEP_S = 0.001
SEGMENTS = 35


@dataclass
class Score:
    frequency_error_pct: float  # from sqrt(k/m), which sag lowers by 0.15%
    stretch_error_pct: float
    amplitude_kept_pct: float
    step_us: float

    @staticmethod
    def of(run: Run) -> "Score":
        t, x, tension = run.samples.T
        _, omega, amplitude = peers.fit_ring(t, tension)
        return Score(
            frequency_error_pct=100 * (omega / OMEGA - 1),
            stretch_error_pct=100 * (peers.fit_ring(t, EA * (x / LENGTH - 1))[0] / PULL - 1),
            amplitude_kept_pct=100 * amplitude / (START_TENSION - PULL),
            step_us=1e6 * run.cpu * STEP_S / SECONDS,
        )

    def is_accurate(self) -> bool:
        return (
            abs(self.frequency_error_pct) <= 0.5
            and abs(self.stretch_error_pct) <= 1
            and 97 <= self.amplitude_kept_pct <= 101
        )


def run_twin(binary: Path, segments: int) -> Run:
    command = [str(binary), "benchmark", "taut-ring", f"--seconds={SECONDS}"]
    command += [f"--set=twin.segments={segments}", f"--set=twin.step_s={STEP_S}"]
    timed = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    samples = np.array(timed["samples"])
    samples[:, 1] += 1.0  # the peers measure x from the anchor
    return Run(timed["cpu_s"], samples)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def whole_run_cpu_s(binary: Path) -> float:
    """Of all threads, from the process's start until the recording and the report are written."""
    with tempfile.TemporaryDirectory() as folder:
        before_s = children_cpu_s()
        command = [str(binary), "run", "taut-ring", f"--out={folder}/run"]
        subprocess.run(command, check=True, capture_output=True)
        return children_cpu_s() - before_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--repeats", type=int, default=7, help="the fastest of each is reported")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("need --repeats >= 1")
    if not args.binary.is_file():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")

    peer, fine = f"MuJoCo {version('mujoco')}", f"twin, {10 * SEGMENTS} segments"
    runs: dict[str, list[Run]] = {peer: [], "twin": [], fine: []}
    whole_runs_s = []
    # In turns, so that a busy spell falls on all of them alike.
    for _ in range(args.repeats):
        runs[peer].append(peers.run_mujoco(SEGMENTS, SECONDS, STEP_S))
        runs["twin"].append(run_twin(args.binary, SEGMENTS))
        runs[fine].append(run_twin(args.binary, 10 * SEGMENTS))
        whole_runs_s.append(whole_run_cpu_s(args.binary))
    scores = {name: Score.of(min(each, key=lambda run: run.cpu)) for name, each in runs.items()}

    speed = scores[peer].step_us / scores["twin"].step_us
    growth = scores[fine].step_us / scores["twin"].step_us
    whole_speed = min(run.cpu for run in runs[peer]) / min(whole_runs_s)
    passed = scores["twin"].is_accurate() and speed >= 10 and growth <= 12 and whole_speed >= 5
    if args.json:
        figures = {"speed_ratio": speed, "growth_ratio": growth, "whole_run_speed_ratio": whole_speed}
        print(json.dumps({name: asdict(score) for name, score in scores.items()} | figures))
    else:
        print(f"{'':20}{'frequency':>11}{'stretch':>10}{'amplitude':>11}{'CPU a step':>13}")
        for name, score in scores.items():
            print(
                f"{name:20}{score.frequency_error_pct:+10.3f}%{score.stretch_error_pct:+9.3f}%"
                f"{score.amplitude_kept_pct:10.2f}%{score.step_us:10.2f} us"
            )
        print(f"\nbare stepping: {speed:.1f} times MuJoCo's speed (at least 10)")
        print(f"ten times the segments: {growth:.1f} times the cost (at most 12)")
        print(f"whole run: {whole_speed:.1f} times MuJoCo's bare stepping (at least 5)")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
