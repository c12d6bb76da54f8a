#!/usr/bin/env python3
"""Score peer simulators on the "taut ring" case and print one JSON line.

A 1 kg floater on a cotton thread is pulled with 0.08 N and released at 0.12 N.
Needs: pip install numpy scipy mujoco pybullet (measured: mujoco 4.2.0, pybullet 3.2.7).
"""

import argparse
import json
import math
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares  # type: ignore[import-untyped, unused-ignore]

AREA = math.pi * 0.08e-3**2  # m^2
EA = 4.8e9 * AREA  # N
LINE_DENSITY = 1540 * AREA  # kg/m
LENGTH = 1.16  # m, unstretched
MASS = 1.0  # kg
PULL = 0.08  # N
START_TENSION = 0.12  # N
START_X = LENGTH * (1 + START_TENSION / EA)
OMEGA = math.sqrt(EA / (LENGTH * MASS))  # rad/s, ignoring sag
WAVE = math.sqrt(START_TENSION / LINE_DENSITY)  # m/s, fastest transverse wave


@dataclass
class Run:
    cpu: float  # s spent stepping; model set-up and scoring are left out
    samples: np.ndarray  # rows of (time, floater x, tension at the floater)


def floater_load(segments: int) -> list[float]:
    """The pull, plus a lift that stands in for the table under a hinge chain's free end."""
    return [PULL, 0, 9.81 * (MASS + LINE_DENSITY * LENGTH * (segments + 1) / (2 * segments))]


def mujoco_ring(segments: int, step: float) -> tuple[Any, Any]:
    """A model and its data: rigid links on two hinges each, with the thread's whole stretch in one spring.

    Steps past the transverse wave's limit (0.53 ms at 35 segments) get hinge armature,
    which slows the thread's short waves. The ring stays right; the thread's shape may not.
    """
    import mujoco  # type: ignore[import-untyped, unused-ignore]

    rest, node_mass = LENGTH / segments, LINE_DENSITY * LENGTH / segments
    courant = WAVE * step / rest
    armature = 1.5 * (courant**2 / 8) ** 2 * node_mass * rest**2 if courant > 1 else 0
    tiny, chain = 'diaginertia="1e-13 1e-13 1e-13"', ""
    for i in range(segments):
        offset, extra = (rest, armature) if i else (0, 0)
        chain += f"""<body pos="{offset} 0 0"><inertial pos="{rest} 0 0" mass="{node_mass}" {tiny}/>
            <joint axis="0 0 1" armature="{extra}"/><joint axis="0 1 0" armature="{extra}"/>"""
    model = mujoco.MjModel.from_xml_string(f"""<mujoco><size memory="200M"/>
        <option timestep="{step}"><flag constraint="disable" autoreset="disable"/></option>
        <worldbody>{chain}<body pos="{rest} 0 0"><inertial pos="0 0 0" mass="{MASS}" {tiny}/>
        <joint type="slide" axis="1 0 0" stiffness="{EA / LENGTH}"/>
        {"</body>" * (segments + 1)}</worldbody></mujoco>""")
    data = mujoco.MjData(model)
    data.qpos[-1] = START_X - LENGTH
    data.xfrc_applied[-1, :3] = floater_load(segments)
    return model, data


def run_mujoco(segments: int, seconds: float, step: float) -> Run:
    import mujoco

    model, data = mujoco_ring(segments, step)
    batch = max(1, round(0.02 / step))
    samples, start = [], time.process_time()
    for _ in range(round(seconds / (batch * step))):
        mujoco.mj_step(model, data, batch)
        samples.append((data.time, data.xpos[-1, 0], EA / LENGTH * data.qpos[-1]))
    return Run(time.process_time() - start, np.array(samples))


def run_pybullet(segments: int, seconds: float, step: float) -> Run:
    """The hinge chain again, with link inertia as padding. Python applies the spring."""
    import pybullet as pb  # type: ignore[import-not-found, unused-ignore]

    rest, node_mass = LENGTH / segments, LINE_DENSITY * LENGTH / segments
    links = [(1e-12, "0 0 1", 0.0), (node_mass, "0 1 0", rest)] * segments + [(MASS, "1 0 0", 0.0)]
    urdf, offset, tip = '<robot name="ring"><link name="l0"/>', 0.0, 2 * segments
    for i, (mass, axis, reach) in enumerate(links):
        urdf += f"""<link name="l{i + 1}"><inertial><origin xyz="{reach} 0 0"/>
            <mass value="{mass}"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
            </inertial></link><joint name="j{i}" type="{"prismatic" if i == tip else "continuous"}">
            <parent link="l{i}"/><child link="l{i + 1}"/><origin xyz="{offset} 0 0"/>
            <axis xyz="{axis}"/><limit lower="-1" upper="1" effort="9" velocity="99"/></joint>"""
        offset = reach
    pb.connect(pb.DIRECT)
    pb.setGravity(0, 0, -9.81)
    pb.setPhysicsEngineParameter(fixedTimeStep=step, numSolverIterations=1)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "ring.urdf")).write_text(urdf + "</robot>")
        body = pb.loadURDF(str(path), useFixedBase=True)
    for i in range(1, tip, 2):
        pb.changeDynamics(body, i, localInertiaDiagonal=[node_mass * (WAVE * step) ** 2 / 2] * 3)
    pb.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    pb.setJointMotorControlArray(body, range(tip + 1), pb.VELOCITY_CONTROL, forces=[0] * (tip + 1))
    pb.resetJointState(body, tip, START_X - LENGTH)
    samples, start = [], time.process_time()
    for i in range(round(seconds / step)):
        position = pb.getLinkState(body, tip, computeForwardKinematics=True)[0]
        tension = EA / LENGTH * pb.getJointState(body, tip)[0]
        samples.append((i * step, position[0], tension))
        pb.setJointMotorControl2(body, tip, pb.TORQUE_CONTROL, force=-tension)
        pb.applyExternalForce(body, tip, floater_load(segments), position, pb.WORLD_FRAME)
        pb.stepSimulation()
    cpu = time.process_time() - start
    pb.disconnect()
    return Run(cpu, np.array(samples))


def fit_ring(t: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """Fit a damped sinusoid; return its mean, angular frequency and final amplitude."""

    def solve(omega: float, decay: float) -> tuple[np.ndarray, np.ndarray]:
        envelope = np.exp(-decay * t)
        basis = np.c_[np.ones_like(t), envelope * np.cos(omega * t), envelope * np.sin(omega * t)]
        weights = np.linalg.lstsq(basis, y, rcond=None)[0]
        return weights, (basis @ weights - y) / PULL

    guess = min(OMEGA * np.linspace(0.5, 1.5, 101), key=lambda w: np.linalg.norm(solve(w, 0)[1]))
    omega, decay = least_squares(lambda p: solve(*p)[1], [guess, 0.01]).x
    mean, cos, sin = solve(omega, decay)[0]
    return mean, omega, math.hypot(cos, sin) * math.exp(-decay * t[-1])


def main() -> None:
    peers = {"mujoco": run_mujoco, "pybullet": run_pybullet}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=peers, required=True)
    parser.add_argument("--segments", type=int, default=35)
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--step", type=float, default=1e-3, help="seconds")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run is reported")
    args = parser.parse_args()
    if args.segments < 2 or args.repeats < 1 or not 1 <= args.seconds < math.inf:
        parser.error("need --segments >= 2, --repeats >= 1 and a finite --seconds >= 1")
    if not 0 < args.step <= 0.1 or (args.peer == "pybullet" and args.segments > 60):
        parser.error("need 0 < --step <= 0.1, and --segments <= 60 for pybullet")

    # The peers' native code prints banners: send those to stderr, keep stdout for the JSON.
    with os.fdopen(os.dup(1), "w") as out:
        os.dup2(2, 1)
        simulate = peers[args.peer]
        runs = [simulate(args.segments, args.seconds, args.step) for _ in range(args.repeats)]
        best = min(runs, key=lambda run: run.cpu)
        t, x, tension = best.samples.T
        if not (abs(x - LENGTH) < 0.02).all():
            sys.exit(f"{args.peer} diverged")
        mean, omega, amplitude = fit_ring(t, tension)
        # Any stable solver balances the mean force, so check the stretch as well.
        mean_from_stretch = fit_ring(t, EA * (x / LENGTH - 1))[0]
        scores = {
            **vars(args),
            "version": version(args.peer),
            "mean_tension_error_pct": round(100 * (mean / PULL - 1), 4),
            "mean_stretch_error_pct": round(100 * (mean_from_stretch / PULL - 1), 4),
            "frequency_error_pct": round(100 * (omega / OMEGA - 1), 4),
            "amplitude_kept_pct": round(100 * amplitude / (START_TENSION - PULL), 2),
            "sim_s_per_cpu_s": round(t[-1] / best.cpu, 4),
        }
        print(json.dumps(scores), file=out)


if __name__ == "__main__":
    main()
