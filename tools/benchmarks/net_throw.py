#!/usr/bin/env python3
"""Throw the published net with tiptilt and with MuJoCo, and print accuracy and processor time.

Needs a release build and `pip install numpy mujoco`. Exits 1 if a target is missed.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import mujoco  # type: ignore[import-untyped, unused-ignore]
import numpy as np

RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/tiptilt"
MESHES, MESH_M, CORNER_THREAD_M, CORNER_KG = 10, 0.08, 0.14142, 0.03
STOWED, SPEED_M_S, ANGLE_RAD = 0.094, 1.8, math.radians(25)
INNER, PERIMETER = (350, 3.37e-4), (800, 1.44e-3)  # EA in N, and kg/m
THROW_S, PULL_S, RAMP_S, SAMPLE_S = 1.2, 1.0, 0.3, 0.005
FLAT_RADIUS_M = MESHES * MESH_M / math.sqrt(2) + CORNER_THREAD_M
# How far 1 N moves each mass: the corner thread's stretch, and the perimeter's.
STRETCH_M = (CORNER_THREAD_M + MESHES * MESH_M / 2) / PERIMETER[0]
# MuJoCo is given the longest of these steps at which it is stable and as accurate.
MUJOCO_STEPS_S = [80e-6, 70e-6, 60e-6, 50e-6, 40e-6, 30e-6, 20e-6, 10e-6]
STRETCH_MARGIN_PCT = 0.5
MIN_RATIO = 30
MAX_GROWTH = 1.25  # of the cost of a node's step, from one net to any finer one


@dataclass
class Score:
    step_s: float
    stretch_error_pct: float
    cpu_s: float


def stretch_error_pct(radii_m: np.ndarray) -> float:
    """From the masses' mean distance from the axis, once the pull has built up."""
    return float(100 * ((radii_m.mean() - FLAT_RADIUS_M) / STRETCH_M - 1))


def throw(binary: Path, *settings: str) -> tuple[dict[str, Any], np.ndarray, float]:
    """Returns the results, the mouth's area over time, and the whole process's processor time."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [word for setting in settings for word in ("--set", setting)]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        text = subprocess.check_output([binary, "net", "--json", "--out", folder, *flags])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        history = np.genfromtxt(Path(folder, "net.csv"), delimiter=",", names=True)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(text), history["mouth_m2"], cpu_s


def score_tiptilt(binary: Path, repeats: int) -> Score:
    flat = ["net.stowed_scale=1", "net.speed_m_s=0", "net.corner_pull_n=1", f"duration_s={PULL_S}"]
    _, mouths_m2, _ = throw(binary, "net.inner_nodes=0", *flat)
    runs = [throw(binary, "net.inner_nodes=0", f"duration_s={THROW_S}") for _ in range(5 * repeats)]
    # As for MuJoCo, setting up is left out. It is nearly all that the shortest throw costs.
    setups = [throw(binary, "net.inner_nodes=0", "duration_s=0.01") for _ in range(5 * repeats)]
    whole_s, setup_s = (min(cpu_s for _, _, cpu_s in some) for some in (runs, setups))
    print(f"tiptilt's whole process takes {whole_s:.3f} s, and {setup_s:.3f} s of that is setting up")
    error_pct = stretch_error_pct(np.sqrt(mouths_m2[round(RAMP_S / SAMPLE_S) :] / 2))
    return Score(runs[0][0]["step_s"], error_pct, whole_s - setup_s)


def mujoco_net(scale: float, step_s: float) -> tuple[Any, np.ndarray]:
    """The model, and each mass's outward direction. The masses are its last four bodies.

    Nodes are on three slides, and threads are tendons that pull beyond their length. They have no
    damping, since a tendon's damper also acts while it is slack.
    """
    side = range(MESHES + 1)
    places = {(x, y): np.array([x - MESHES / 2, y - MESHES / 2, 0]) * MESH_M for y in side for x in side}
    threads = []
    for line in side:
        material = PERIMETER if line in (0, MESHES) else INNER
        for a, b in pairwise(side):
            threads += [((a, line), (b, line), MESH_M, material)]
            threads += [((line, a), (line, b), MESH_M, material)]
    masses_kg, outward = dict.fromkeys(places, 0.0), []
    for index, knot in enumerate([(0, 0), (MESHES, 0), (MESHES, MESHES), (0, MESHES)]):
        outward.append(places[knot] / np.linalg.norm(places[knot]))
        places[-1, index], masses_kg[-1, index] = outward[-1] * FLAT_RADIUS_M, CORNER_KG
        threads.append((knot, (-1, index), CORNER_THREAD_M, PERIMETER))
    tendons = ""
    for start, end, length_m, (stiffness_n, density_kg_m) in threads:
        masses_kg[start] += density_kg_m * length_m / 2
        masses_kg[end] += density_kg_m * length_m / 2
        tendons += f"""<spatial stiffness="{stiffness_n / length_m}" springlength="0 {length_m}">
            <site site="{start}"/><site site="{end}"/></spatial>"""
    slides = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
    bodies = "".join(
        f"""<body pos="{place[0] * scale} {place[1] * scale} 0">{slides}<site name="{node}"/>
            <inertial pos="0 0 0" mass="{masses_kg[node]}" diaginertia="1e-9 1e-9 1e-9"/></body>"""
        for node, place in places.items()
    )
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
        <option timestep="{step_s}" gravity="0 0 0" jacobian="sparse">
        <flag constraint="disable" contact="disable" autoreset="disable"/></option>
        <worldbody>{bodies}</worldbody><tendon>{tendons}</tendon></mujoco>""")
    return model, np.array(outward)


def throw_mujoco(step_s: float) -> float | None:
    """The processor time of the stepping alone, or None if the net gains 5% of its energy."""
    model, outward = mujoco_net(STOWED, step_s)
    data = mujoco.MjData(model)
    data.qvel[-12:] = SPEED_M_S * (outward * math.sin(ANGLE_RAD) + [0, 0, math.cos(ANGLE_RAD)]).ravel()
    masses_kg = np.repeat(model.body_mass[1:], 3)
    launch = masses_kg @ data.qvel**2
    start_s = time.process_time()
    while data.time < THROW_S:
        mujoco.mj_step(model, data, round(SAMPLE_S / step_s))
        if not masses_kg @ data.qvel**2 < 1.05 * launch:
            return None
    return time.process_time() - start_s


def pull_mujoco(step_s: float) -> float:
    model, outward = mujoco_net(1, step_s)
    data = mujoco.MjData(model)
    while data.time < RAMP_S:
        data.qfrc_applied[-12:] = outward.ravel() * data.time / RAMP_S
        mujoco.mj_step(model, data)
    radii_m = []
    while data.time < PULL_S:
        mujoco.mj_step(model, data, round(SAMPLE_S / step_s))
        radii_m.append(np.linalg.norm(data.xpos[-4:], axis=1))
    return stretch_error_pct(np.array(radii_m))


def score_mujoco(max_error_pct: float, repeats: int) -> Score:
    for step_s in MUJOCO_STEPS_S:
        cpu_s = throw_mujoco(step_s)
        if cpu_s is not None and abs(error_pct := pull_mujoco(step_s)) <= max_error_pct:
            again_s = [throw_mujoco(step_s) or math.inf for _ in range(repeats - 1)]
            return Score(step_s, error_pct, min([cpu_s, *again_s]))
    sys.exit("MuJoCo is not stable and as accurate at any step")


def node_step_costs_ns(binary: Path) -> list[float]:
    print("\ninner nodes   nodes  step, µs  CPU, s  a step, µs  a node's step, ns")
    costs_ns = []
    for inner_nodes in (2, 4, 8, 20):
        results, _, cpu_s = throw(binary, f"net.inner_nodes={inner_nodes}", f"duration_s={THROW_S}")
        nodes, step_s = results["nodes"], results["step_s"]
        cost_s = cpu_s * step_s / THROW_S
        costs_ns.append(1e9 * cost_s / nodes)
        print(
            f"{inner_nodes:11} {nodes:7} {1e6 * step_s:9.1f} {cpu_s:7.2f}"
            f" {1e6 * cost_s:11.1f} {costs_ns[-1]:18.1f}"
        )
    return costs_ns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest throw is reported")
    args = parser.parse_args()
    mujoco.set_mju_user_warning(lambda _: None)  # a step that is too long is expected to diverge
    ours = score_tiptilt(args.binary, args.repeats)
    peer = score_mujoco(abs(ours.stretch_error_pct) + STRETCH_MARGIN_PCT, args.repeats)
    print("               step, µs  stretch error, %  CPU, s")
    for name, score in (("tiptilt", ours), (f"MuJoCo {version('mujoco')}", peer)):
        print(f"{name:14} {1e6 * score.step_s:8.1f} {score.stretch_error_pct:17.2f} {score.cpu_s:7.3f}")
    ratio = peer.cpu_s / ours.cpu_s
    print(f"tiptilt is {ratio:.0f} times as fast; the target is {MIN_RATIO}")
    costs_ns = node_step_costs_ns(args.binary)
    is_linear = all(max(costs_ns[index:]) <= MAX_GROWTH * cost for index, cost in enumerate(costs_ns))
    sys.exit(0 if ratio >= MIN_RATIO and abs(ours.stretch_error_pct) <= 2 and is_linear else 1)


if __name__ == "__main__":
    main()
