#!/usr/bin/env python3
"""Step the untethered docking scene on the twin and on MuJoCo, side by side, and print their speeds.

Needs a release build and `pip install mujoco`. Exits 1 if a target is missed.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import mujoco

RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/tiptilt"
SECONDS = 6
STEP_S = 0.001
STEPS = round(SECONDS / STEP_S)
PITCH_RAD = math.radians(0.1)
MOUTH_X_M = 0.11 - 0.025 / math.tan(math.radians(30))
DOCKED_X_M = 0.11 - 0.003 / math.sin(math.radians(30)) - 0.06

SCENE = f"""
tether.attached = false
twin.step_s = {STEP_S}
start = {{ position_m = [0, 0.01], velocity_m_s = [0.02, 0], pitch_deg = {math.degrees(PITCH_RAD)} }}
floater = {{ inertia_kg_m2 = 1, probe = {{ length_m = 0.06, tip_radius_m = 0.003 }} }}
dock = {{ apex_m = [0.11, 0], half_angle_deg = 30, half_width_m = 0.025, friction = 0.3 }}
"""

# The least that MuJoCo needs: three joints, and only the tip and the two walls collide. It has no latch.
MODEL = f"""
<mujoco>
  <option timestep="{STEP_S}" gravity="{9.81 * math.sin(PITCH_RAD)} 0 0"/>
  <default><geom friction="0.3" solref="-2000 -26.8"/></default>
  <worldbody>
    <geom type="capsule" size="1e-5" fromto="{MOUTH_X_M} 0.025 0 0.11 0 0"/>
    <geom type="capsule" size="1e-5" fromto="{MOUTH_X_M} -0.025 0 0.11 0 0"/>
    <body>
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint axis="0 0 1"/>
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
      <geom size="0.003" pos="0.06 0 0"/>
    </body>
  </worldbody>
</mujoco>
"""


@dataclass
class Run:
    cpu_s: float
    final_x_m: float


def run_mujoco() -> Run:
    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    data.qpos[1], data.qvel[0] = 0.01, 0.02
    started_s = time.thread_time()
    mujoco.mj_step(model, data, nstep=STEPS)
    return Run(time.thread_time() - started_s, float(data.qpos[0]))


def run_twin(binary: Path, scene: Path) -> Run:
    command = [str(binary), "benchmark", str(scene), f"--seconds={SECONDS}"]
    timed = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return Run(timed["cpu_s"], timed["samples"][-1][1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--repeats", type=int, default=15, help="the fastest of each is reported")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("need --repeats >= 1")
    if not args.binary.is_file():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")

    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "dock.toml"
        scene.write_text(SCENE)
        # In turns, so that a busy spell falls on both alike.
        pairs = [(run_mujoco(), run_twin(args.binary, scene)) for _ in range(args.repeats)]
    peer, twin = (min(runs, key=lambda run: run.cpu_s) for runs in zip(*pairs, strict=True))

    print(f"{'':16}{'from the seat':>14}{'CPU a step':>13}")
    for name, run in [(f"MuJoCo {version('mujoco')}", peer), ("twin", twin)]:
        print(f"{name:16}{1e3 * (run.final_x_m - DOCKED_X_M):+11.3f} mm{1e6 * run.cpu_s / STEPS:10.3f} us")
    speed = peer.cpu_s / twin.cpu_s
    print(f"\nbare stepping: {speed:.1f} times MuJoCo's speed (at least 10)")
    have_docked = all(abs(run.final_x_m - DOCKED_X_M) < 0.002 for run in (peer, twin))
    return 0 if have_docked and speed >= 10 else 1


if __name__ == "__main__":
    sys.exit(main())
