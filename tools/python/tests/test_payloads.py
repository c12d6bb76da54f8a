"""A law that thrusts, and the trade study."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tiptilt

pytestmark = pytest.mark.usefixtures("lab")


@pytest.mark.parametrize("plant", ["twin", "emulator"])
def test_the_example_docks_and_replays_exactly(plant):
    Path("bench.toml").write_text("controller.deadline_s = 1")
    run = tiptilt.run("dock.toml", shlex.join([sys.executable, "dock.py"]), plant=plant, bench="bench.toml")
    assert run["summary"]["outcome"] == "pass"
    replay = subprocess.check_output([os.environ["TIPTILT_BIN"], "replay", run["folder"], "--json"])
    assert json.loads(replay)["exact"]


def test_a_function_is_held_to_the_limits_and_the_stop_ends_its_spin():
    def law(_now):
        return {"accel_m_s2": [0, 0], "force_n": np.array([-3e200, 4e200]), "torque_n_m": 1}

    rows = tiptilt.load(tiptilt.run("dock.toml", law, overrides=["duration_s=2", "check=[]"])["folder"])
    assert rows[["force_cmd_x_n", "force_cmd_y_n"]].abs().max().tolist() == pytest.approx([0.06, 0.08])
    assert rows["true_yaw_rate_deg_s"].max() == pytest.approx(180, abs=3)
    assert abs(rows["true_yaw_rate_deg_s"].iloc[-1]) < 2


def test_a_law_without_torque_leaves_the_yaw_to_the_step():
    rows = tiptilt.load(tiptilt.run("dock.toml", lambda _now: [0, 0], overrides=["check=[]"])["folder"])
    assert abs(rows["true_yaw_deg"].iloc[-1]) < 0.5


def test_an_environment_packs_the_thrust_behind_the_logged_values():
    overrides = ["duration_s=1", "start.yaw_deg=90", "metric=[{signal='law_cost', stat='max'}]", "check=[]"]
    with tiptilt.Env("dock.toml", thrusters=True, overrides=overrides) as env:
        assert env.action_space.high[2:].tolist() == [0.1, 0.1, 0.002]
        env.reset(seed=1)
        is_over = False
        while not is_over:
            observation, _, _, is_over, _ = env.step([0, 0, 0.05, 0, 0])
    assert observation["velocity_m_s"] == pytest.approx([0, 0.05], abs=0.004)
    with pytest.raises(tiptilt.TiptiltError, match="no thrusters"):
        tiptilt.Env("move.toml", thrusters=True)


def test_the_trade_study_ranks_the_softer_tether_first_and_says_what_it_cannot_judge():
    flags = ["--materials", "zylon,cotton", "--diameters", "0.00016", "--frictions", "0", "--runs", "2"]
    page = subprocess.check_output([sys.executable, "trade_study.py", "--out", "study", *flags], text=True)
    assert page.count("| 1 | cotton | 0.00016 | 0 | 2 of 2 |") == 2 and "cannot judge ageing" in page
    assert Path("study/ranking.md").read_text() == page
