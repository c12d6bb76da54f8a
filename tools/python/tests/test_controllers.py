"""A function, an environment and an FMU as the controller."""

import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.fmi2 import FMU2Slave
from fmpy.fmi3 import FMU3Slave
from gymnasium.utils.env_checker import check_env

import tiptilt

pytestmark = pytest.mark.usefixtures("lab")

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def pd(now):
    error_m = np.subtract(now["target_m"], now["position_m"])
    return 1.2 * error_m - 1.8 * np.array(now["velocity_m_s"])


def logging_pd(now):
    return {
        "accel_m_s2": pd(now),
        "log": {"distance_m": np.hypot(*np.subtract(now["target_m"], now["position_m"]))},
    }


def path_of(run):
    return tiptilt.load(run["folder"])[["true_x_m", "true_y_m"]]


def play(env, **reset):
    observation, _ = env.reset(**reset)
    rewards, is_over = [], False
    while not is_over:
        observation, reward, terminated, truncated, info = env.step(pd(observation))
        rewards.append(reward)
        is_over = terminated or truncated
    return rewards, truncated, info


def test_the_ten_lines_of_the_manual_are_in_the_readme_and_pass():
    lines = re.search(r"```python\n(.*?)```", (ROOT / "docs/controller.md").read_text(), re.DOTALL)[1]
    assert lines in (ROOT / "README.md").read_text() and len(lines.splitlines()) <= 10
    Path("tools").mkdir()
    Path("tools/examples").symlink_to(ROOT / "tools/examples")
    assert subprocess.check_output([sys.executable, "-c", lines], text=True).startswith("pass")


def test_a_function_sees_each_observation_once_and_does_as_the_program_does():
    seen = []

    def law(now):
        seen.append(now["seq"])
        return {"accel_m_s2": pd(now), "log": {"distance_m": 0, "calls": len(seen)}}

    run = tiptilt.run("move.toml", controller=law, seed=3)
    assert seen == list(range(1001)) and tiptilt.load(run["folder"])["law_calls"].max() == 1000
    program = tiptilt.run("move.toml", shlex.join([sys.executable, "pd.py"]), seed=3)
    assert path_of(run).equals(path_of(program))


def test_errors_reach_the_caller():
    with pytest.raises(tiptilt.Refused, match="no such file"):
        tiptilt.run("missing.toml", pd)
    with pytest.raises(tiptilt.TiptiltError, match="never used the controller"):
        tiptilt.run("position-lqr", pd)
    with pytest.raises(ZeroDivisionError):
        tiptilt.run("move.toml", lambda now: [0, 0 / (now["seq"] - 50)], out="cut")
    assert tiptilt.load("cut").attrs["summary"]["outcome"] == "aborted"


@pytest.mark.filterwarnings("ignore:.*(symmetric and normalized|alternative render modes)")
@pytest.mark.parametrize("spool", [False, True])
def test_gymnasium_accepts_the_environment(spool):
    with tiptilt.Env("move.toml", spool=spool) as env:
        check_env(env)


def test_an_episode_is_the_run_of_its_seed_and_settings():
    with tiptilt.Env("move.toml", overrides=["check=[]"], out="episodes") as env:
        rewards, truncated, info = play(env, seed=5, options={"twin.table.lag_s": 0.3})
        assert truncated and len(rewards) == 1000 and info["summary"]["outcome"] == "pass"
        assert rewards[0] == pytest.approx(-np.hypot(0.12, 0.06), abs=0.002) and rewards[-1] > -0.005
        run = tiptilt.run("move.toml", logging_pd, seed=5, overrides=["twin.table.lag_s=0.3"])
        assert path_of(info).equals(path_of(run))
        assert play(env, seed=5)[0] != rewards


def test_a_fault_terminates_an_episode_and_a_reward_sees_the_action():
    def drawn(random):
        return {"start": {"position_m": [random.uniform(-0.1, 0), 0]}}

    with tiptilt.Env("move.toml", reward=lambda now: now["action"][1], randomize=drawn) as env:
        starts = [env.reset(seed=seed)[0]["position_m"][0] for seed in (1, 2, 1)]
        assert starts[0] == starts[2] and abs(starts[0] - starts[1]) > 0.005
        terminated = False
        while not terminated:
            _, reward, terminated, _, info = env.step([0, 0.2])
        assert reward == 0.2 and info["summary"]["faults"][0]["name"] == "rail_ahead"


def test_the_same_environment_runs_over_the_wires():
    with tiptilt.Env("move.toml", plant="emulator", overrides=["check=[]", "controller.deadline_s=2"]) as env:
        rewards, truncated, info = play(env, options={"duration_s": 5})
    assert truncated and rewards[-1] > -0.01 and info["summary"]["plant"] == "emulator"


@pytest.mark.parametrize("version", [2, 3])
def test_an_fmu_closes_the_loop(version):
    functions = [name for name in dir(FMU2Slave) + dir(FMU3Slave) if name.startswith(f"fmi{version}")]
    Path("unused.c").write_text(
        "".join(f"__attribute__((weak)) int {name}() {{ return 3; }}" for name in functions)
    )
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-DFMI={version}", HERE / "fmu/pd.c", "unused.c", "-o", "pd.so", "-lm"],
        check=True,
    )
    with zipfile.ZipFile("pd.fmu", "w") as fmu:
        fmu.write(HERE / f"fmu/fmi{version}.xml", "modelDescription.xml")
        fmu.write("pd.so", f"binaries/{fmpy.platform if version == 2 else fmpy.platform_tuple}/pd.so")
    command = shlex.join([sys.executable, "-m", "tiptilt.fmu", "pd.fmu"])
    with pytest.raises(tiptilt.Refused, match="nothing feeds the input goal_x"):
        tiptilt.run("move.toml", command)
    run = tiptilt.run("move.toml", f"{command} --map goal.x=target_x_m --set kp=1.2")
    assert run["summary"]["outcome"] == "pass"
    assert np.allclose(path_of(run), path_of(tiptilt.run("move.toml", logging_pd)), atol=1e-9, equal_nan=True)
