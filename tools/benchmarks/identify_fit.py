#!/usr/bin/env python3
"""Measure `tiptilt identify`: its time on a one-minute run, and its errors on twins with known parameters.

Each twin is drawn at random around the reference bench, and the controller is told nothing of it.
Exits 1 if the minute takes 30 s, if a run trips a fault, or if the 95% intervals hold the truth less than 90% of the time.
"""

import argparse
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

AREA_M2 = math.pi * 0.00016**2 / 4
RANGES = {
    "stiffness_n_m": (62.4, 104.0),
    "length_m": (1.15, 1.17),
    "damping_ratio": (0.01, 0.06),
    "density_kg_m3": (1000.0, 2000.0),
    "mass_kg": (0.75, 1.25),
    "lag_s": (0.16, 0.24),
    "camera_delay_s": (0.02, 0.05),
    "load_cell_delay_s": (0.01, 0.035),
    "roll_offset_deg": (-0.05, 0.05),
    "pitch_offset_deg": (-0.05, 0.05),
}
MAX_WALL_S = 30.0
MIN_COVERAGE = 0.9


def twin_settings(truth: dict[str, float]) -> list[str]:
    keys = {
        "tether.youngs_modulus_pa": truth["stiffness_n_m"] * truth["length_m"] / AREA_M2,
        "tether.length_m": truth["length_m"],
        "tether.damping_ratio": truth["damping_ratio"],
        "tether.density_kg_m3": truth["density_kg_m3"],
        "floater.mass_kg": truth["mass_kg"],
        "table.lag_s": truth["lag_s"],
        "camera.delay_s": truth["camera_delay_s"],
        "load_cell.delay_s": truth["load_cell_delay_s"],
        "table.level_offset_deg": [truth["roll_offset_deg"], truth["pitch_offset_deg"]],
    }
    return [f"--set=twin.{key}={value}" for key, value in keys.items()]


def record(binary: str, run: Path, *flags: str) -> None:
    done = subprocess.run(
        [binary, "run", "identify", "--out", run, *flags], capture_output=True, text=True, check=False
    )
    if done.returncode >= 2:
        sys.exit(f"{flags}: {done.stdout}{done.stderr}")


def fit(binary: str, run: Path) -> dict[str, Any]:
    output = subprocess.check_output([binary, "identify", run, "--out", run / "fitted.toml", "--json"])
    parameters: dict[str, Any] = json.loads(output)["parameters"]
    return parameters


def time_a_minute(binary: str) -> float:
    def cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        record(binary, Path(folder), "--set=duration_s=60", "--set=twin.floater.mass_kg=1.1")
        started_s, cpu_before_s = time.monotonic(), cpu_s()
        fit(binary, Path(folder))
        wall_s = time.monotonic() - started_s
    print(f"one minute: {wall_s:.2f} s, {cpu_s() - cpu_before_s:.2f} s of CPU", flush=True)
    return wall_s


def measure_coverage(binary: str, twins: int, flags: list[str]) -> float:
    errors: dict[str, list[float]] = {name: [] for name in RANGES}
    covered = dict.fromkeys(RANGES, 0)
    for seed in range(twins):
        draw = random.Random(seed)
        truth = {name: draw.uniform(*limits) for name, limits in RANGES.items()}
        with tempfile.TemporaryDirectory() as folder:
            record(binary, Path(folder), f"--seed={seed}", *twin_settings(truth), *flags)
            estimates = fit(binary, Path(folder))
        for name, value in truth.items():
            if estimates[name]["value"] is not None:
                low, high = estimates[name]["interval"]
                errors[name].append(estimates[name]["value"] - value)
                covered[name] += low <= value <= high

    print(f"{'parameter':18} determined  covered       bias  rms error")
    for name, found in errors.items():
        bias, rms = (
            (statistics.fmean(found), math.hypot(*found) / len(found) ** 0.5) if found else (math.nan,) * 2
        )
        print(f"{name:18} {len(found):10} {covered[name]:8} {bias:10.2g} {rms:10.2g}")
    return sum(covered.values()) / sum(map(len, errors.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/tiptilt")
    parser.add_argument("--twins", type=int, default=40)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every twin")
    args = parser.parse_args()

    wall_s = time_a_minute(args.binary)
    coverage = measure_coverage(args.binary, args.twins, [f"--set={key}" for key in args.set])
    print(f"coverage: {coverage:.1%}")
    return wall_s >= MAX_WALL_S or coverage < MIN_COVERAGE


if __name__ == "__main__":
    sys.exit(main())
