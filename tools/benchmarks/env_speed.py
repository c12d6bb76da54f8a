#!/usr/bin/env python3
"""Time `tiptilt.Env` against MuJoCo's Python binding on the same tether, at 100 Hz with 1 ms steps.

Also times a reset, and the round trip to a law in real time. Exits 1 if `Env` makes under twice MuJoCo's
steps a second. TIPTILT_BIN names the binary. Needs: pip install ./tools/python mujoco scipy
"""

import argparse
import json
import resource
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import taut_ring_peers as ring
import tiptilt

SEGMENTS = 35
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
# The floater begins at the tether's end, and the action holds it there with the ring's pull.
SCENARIO = f"""
start.position_m = [0.16, 0]
loop.rate_hz = 100
twin = {{ step_s = 0.001, segments = {SEGMENTS} }}
step = [{{ mode = "external" }}]
"""


def cpu_s() -> float:
    """Of this process and the children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], int]) -> dict[str, float]:
    """How often a second, by each clock, `work` does what it counts."""
    wall_before_s, cpu_before_s = time.perf_counter(), cpu_s()
    count = work()
    return {"cpu": count / (cpu_s() - cpu_before_s), "wall": count / (time.perf_counter() - wall_before_s)}


def play_env(env: tiptilt.Env) -> int:
    """One whole episode, with its reset, its recording and its report."""
    env.reset(seed=1)
    action, tensions_n, truncated = np.array([ring.PULL / ring.MASS, 0]), [], False
    while not truncated:
        observation, _, terminated, truncated, info = env.step(action)
        assert not terminated, info["summary"]["message"]
        tensions_n.append(observation["tension_n"][0])
    assert abs(np.mean(tensions_n) / ring.PULL - 1) < 0.1
    return len(tensions_n)


def mujoco_player(steps: int) -> Callable[[], int]:
    """The bare stepping, with no sensors, estimator or recording. Building the model is left out."""
    import mujoco  # type: ignore[import-untyped, unused-ignore]

    model, data = ring.mujoco_ring(SEGMENTS, 0.001)

    def play() -> int:
        stretches_m = []
        for _ in range(steps):
            data.xfrc_applied[-1, 0] = ring.PULL
            mujoco.mj_step(model, data, 10)
            stretches_m.append(data.qpos[-1])
        assert abs(np.mean(stretches_m) * ring.EA / ring.LENGTH / ring.PULL - 1) < 0.1
        return steps

    return play


def reset_often(env: tiptilt.Env, count: int = 20) -> int:
    for seed in range(count):
        env.reset(seed=seed)
    env.close()
    return count


def round_trip_us(folder: Path) -> dict[str, float]:
    law = shlex.join([sys.executable, str(EXAMPLES / "pd.py")])
    run = tiptilt.run(EXAMPLES / "move.toml", law, plant="emulator", out=folder)
    assert run["summary"]["outcome"] == "pass", run["summary"]["message"]
    signals = tiptilt.load(folder)
    trips_us, delays_s = signals["controller_round_trip_s"] * 1e6, signals["controller_delay_s"].dropna()
    next_cycle_share = (delays_s < 0.015).mean()
    return {"p50": trips_us.median(), "p99": trips_us.quantile(0.99), "next_cycle_share": next_cycle_share}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="simulated, in each episode")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "taut.toml")
        scenario.write_text(f"duration_s = {arguments.seconds}{SCENARIO}")
        env, play_mujoco = tiptilt.Env(scenario), mujoco_player(100 * arguments.seconds)
        turns = [(timed(lambda: play_env(env)), timed(play_mujoco)) for _ in range(arguments.repeats)]
        resets_hz = timed(lambda: reset_often(env))
        figures = {"round_trip_us": round_trip_us(Path(folder, "run"))}
    for clock in ("cpu", "wall"):
        own_hz, peer_hz = (statistics.median(turn[side][clock] for turn in turns) for side in (0, 1))
        figures[clock] = {
            "env_steps_hz": own_hz,
            "mujoco_steps_hz": peer_hz,
            "ratio": own_hz / peer_hz,
            "reset_ms": 1e3 / resets_hz[clock],
        }
    print(json.dumps(figures, indent=2))
    return int(figures["cpu"]["ratio"] < 2)


if __name__ == "__main__":
    sys.exit(main())
