"""Laws as programs and as UDP peers, good and bad, against the binary."""

import json
import math
import os
import select
import shlex
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import tiptilt

pytestmark = pytest.mark.usefixtures("lab")

PYTHON = shlex.quote(sys.executable)
# A busy machine may keep a law waiting for longer than the default.
PATIENT = "--set controller.deadline_s=2"
HOLD = "duration_s = 2\nstep = [{ mode = 'external' }]\n"
LAW = """
import json, os, subprocess, sys, time
hello = json.loads(input())
print(json.dumps({{"log": ["seq"]}}), flush=True)
for now in map(json.loads, sys.stdin):
    seq = now["seq"]
    reply = {{"seq": seq, "accel_m_s2": [0, 0], "log": {{"seq": seq}}}}
    {}
    print(json.dumps(reply), flush=True)
"""


def cli(line, code=0):
    done = subprocess.run(
        [os.environ["TIPTILT_BIN"], *shlex.split(line)], capture_output=True, text=True, check=False
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def flag(file):
    return f"--controller {shlex.quote(f'{PYTHON} {file}')}"


def law(statement="pass", scenario=HOLD):
    """Writes s.toml, and a law that does `statement` before each reply."""
    Path("s.toml").write_text(scenario)
    Path("law.py").write_text(LAW.format(statement))
    return f"s.toml {flag('law.py')}"


def recorded(folder="run"):
    assert "bit for bit" in cli(f"replay {folder}")
    signals = tiptilt.load(folder)
    return signals[signals["t_s"].notna()], signals.attrs["summary"]


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@contextmanager
def udp_law(answer):
    """`answer(datagram, send, sender)` is called for each datagram. Gives the flag that names it."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        over = threading.Event()

        def serve():
            while not over.is_set():
                if select.select([own], [], [], 0.05)[0]:
                    datagram, sender = own.recvfrom(65536)
                    answer(datagram, lambda reply, to=sender: own.sendto(reply, to), sender)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"--set controller.udp=127.0.0.1:{own.getsockname()[1]}"
        finally:
            over.set()
            thread.join()


@pytest.mark.parametrize(
    "scenario, file, plant",
    [
        ("move", "pd", "twin"),
        ("move", "pd", "emulator"),
        ("mpc", "mpc", "twin"),
        ("deploy", "deploy", "twin"),
    ],
)
def test_the_examples_pass_and_replay(scenario, file, plant):
    cli(f"run {scenario}.toml {flag(file + '.py')} --plant {plant} --out run {PATIENT}")
    signals, _ = recorded()
    assert "external" in set(signals["mode"])
    assert signals.filter(like="law_").columns[0] in Path("run/report.html").read_text()


def test_a_seed_repeats_bit_for_bit_in_either_language():
    subprocess.run(["cc", "-Wall", "-Werror", "-ffp-contract=off", "pd.c", "-o", "pd", "-lm"], check=True)
    Path("elsewhere").mkdir()
    Path("bench.toml").write_text("[controller]\ncommand = ['./pd']")
    cli(f"run move.toml {flag('pd.py')} --out python")
    os.chdir("elsewhere")
    cli("run ../move.toml --bench ../bench.toml --out ../c")
    in_python, in_c = (tiptilt.load(f"../{run}").drop(columns="law_distance_m") for run in ("python", "c"))
    assert in_python.equals(in_c)


@pytest.mark.parametrize("delay_s, cycles", [(0, 1), (0.045, 5)])
def test_a_reply_takes_effect_after_its_delay_and_gives_its_acceleration(delay_s, cycles):
    timing = f"--set controller.rate_hz=50 --set controller.delay_s={delay_s}"
    cli(f"run {law('reply.update(accel_m_s2=[0.02 * (seq >= 50), 0])')} {timing} --out run")
    signals = recorded()[0].query("state == 'running'")
    assert signals["t_s"][signals["pitch_cmd_deg"].diff().idxmax()] == pytest.approx(1 + cycles / 100)
    assert signals["pitch_cmd_deg"].iloc[-1] == pytest.approx(math.degrees(0.02 / 9.81), abs=0.02)
    assert signals["controller_delay_s"].max() == cycles / 100


def test_an_observation_has_the_references_and_no_truth():
    scenario = HOLD.replace("'external'", "'external', target_m = [0.1, 0], ramp_s = 2")
    dump = "seq == 100 and json.dump([hello, now], open('seen.json', 'w'))"
    cli(f"run {law(dump, scenario)} --set tether.attached=false --set twin.floater.mass_kg=1.234 --seed 7")
    hello, now = json.loads(Path("seen.json").read_text())
    assert (hello["protocol"], hello["period_s"], hello["seed"]) == (1, 0.01, 7)
    assert hello["bench"]["floater"]["mass_kg"] == 1 and "1.234" not in json.dumps(hello)
    assert now["t_s"] == 1 and now["target_m"] == pytest.approx([0.05, 0], abs=1e-3)
    assert [now[key] for key in ("tension_n", "length_m", "target_tension_n")] == [None] * 3


def test_orbital_forces_act_beneath_the_law_on_a_crooked_table():
    scenario = """duration_s = 8
    prepare = { position_m = [0.01, 0] }
    twin.table.level_offset_deg = [0.05, -0.05]
    step = [{ mode = 'external', mean_motion_rad_s = 0.2 }]"""
    cli(f"run {law(scenario=scenario)} --set twin.sensors=ideal --out run")
    signals = recorded()[0].query("state == 'running'")
    (x0, y0), (x, y) = signals[["true_x_m", "true_y_m"]].to_numpy()[[0, -1]]
    assert (x, y - y0) == pytest.approx(
        ((4 - 3 * math.cos(1.6)) * x0, 6 * (math.sin(1.6) - 1.6) * x0), abs=0.008
    )


def test_hand_overs_make_no_jump_and_leave_no_spool_turning():
    scenario = """duration_s = 6
    step = [
        { mode = 'position', target_m = [-0.1, 0], ramp_s = 4 },
        { at_s = 1, mode = 'external' },
        { wait_for = { signal = 'law_seq', min = 150, timeout_s = 3 }, mode = 'position', target_m = [0, 0.03] },
    ]"""
    cli(f"run {law('reply.update(accel_m_s2=[0.03, 0], spool_speed_m_s=0.008)', scenario)} --out run")
    signals = recorded()[0].query("state == 'running' and t_s > 0.9")
    jumps = signals[["roll_cmd_deg", "pitch_cmd_deg"]].diff().abs().max(axis=1)
    changes = signals.index[signals["mode"] != signals["mode"].shift()][1:]
    assert len(changes) == 2 and jumps[changes].max() < 1e-9 and jumps.max() < 0.1
    # What the ramp loses in speeding up, it gains in slowing down.
    assert signals["length_m"].iloc[-100:].to_numpy() == pytest.approx(1.16 + 0.008 * 1.5, abs=5e-4)


@pytest.mark.parametrize(
    "statement, fault, words",
    [
        ("time.sleep(600)", "late", "controller.timeout_s"),
        ("1 / 0", "exited", "ZeroDivisionError"),
        ("reply.update(accel_m_s2=[float('nan'), 0])", "invalid", "not finite"),
        ("reply.update(accel_m_s2=[1, 2, 3])", "invalid", "[1, 2, 3]"),
        ("reply.update(spool_speed=1)", "invalid", "unknown field"),
        ("reply.update(force_n=[1, 0])", "invalid", "thrusters"),
        ("reply.update(seq=99999)", "invalid", "has not been sent"),
        ("print('x is', 3)", "invalid", "stray print"),
        ("print(now)", "invalid", "stray print"),
        ("os.write(1, bytes([255, 0, 10]))", "invalid", "not a reply"),
        ("all(os.write(1, b'x' * 4096) for _ in iter(int, 1))", "invalid", "over 65536 bytes"),
    ],
)
def test_a_bad_law_gets_its_fault_and_a_safe_stop(statement, fault, words):
    arguments = law(f"reply.update(accel_m_s2=[0.05, 0]); seq == 80 and {statement}")
    assert words in cli(f"run {arguments} --set controller.timeout_s=2 --out run", code=3)
    signals, summary = recorded()
    assert [fault["name"] for fault in summary["faults"]] == [f"controller_{fault}"]
    assert summary["faults"][0]["t_s"] == pytest.approx(0.9 if fault == "late" else 0.81)
    assert signals["speed_m_s"].max() > 0.02 and signals["speed_m_s"].iloc[-1] < 0.002


def test_in_real_time_a_slow_law_gets_the_newest_observation_and_a_stuck_one_is_late():
    arguments = law("time.sleep(0.05 if now['t_s'] < 1 else 600)", HOLD.replace("2", "9"))
    cli(f"run {arguments} --realtime --set controller.deadline_s=1 --out run", code=3)
    signals, summary = recorded()
    assert summary["faults"][0]["name"] == "controller_late"
    assert np.median(np.diff(signals["law_seq"].dropna().unique())) >= 4
    assert signals["controller_delay_s"].min() >= 0.05 and signals["controller_round_trip_s"].min() >= 0.05


@pytest.mark.parametrize(
    "verb", ["run move.toml", "test move.toml", "sweep move.toml", "serve --listen 127.0.0.1:0"]
)
def test_a_law_that_cannot_start_is_bad_input(verb):
    Path("broken.py").write_text("import no_such_module")
    assert "no_such_module" in cli(f"{verb} {flag('broken.py')}", code=2)
    assert "cannot be started" in cli(f"{verb} --controller ./missing", code=2)
    assert not list(Path().glob("runs/*"))


def test_bad_settings_are_refused():
    assert "--controller" in cli("run move.toml", code=2)
    assert "does not log `distance_m`" in cli(f"run {law().replace('s.toml', 'move.toml')}", code=2)
    assert "does not divide" in cli(f"run {law()} --set controller.rate_hz=30", code=2)
    assert "widens" in cli(f"run {law(scenario=HOLD + 'controller.deadline_s = 5')}", code=2)
    for named in ("command = ['touch', 'started']", "udp = '127.0.0.1:9'"):
        assert "cannot name a program" in cli(f"run {law(scenario=f'{HOLD}controller.{named}')}", code=2)
    assert not Path("started").exists()


@pytest.mark.parametrize("ending, code", [(None, 0), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_child_outlives_its_run(ending, code):
    helper = "os.getpid()" if ending == signal.SIGKILL else "subprocess.Popen(['sleep', '600']).pid"
    stay = "time.sleep(600)" if ending else "__import__('atexit').register(time.sleep, 600)"
    tell = f"print(os.getpid(), {helper}, file=open('new', 'w'), flush=True); os.rename('new', 'pids')"
    arguments = law(f"if seq == 5: {tell}; {stay}")
    with subprocess.Popen([os.environ["TIPTILT_BIN"], "run", *shlex.split(arguments)]) as process:
        wait_until(Path("pids").exists)
        if ending:
            process.send_signal(ending)
    assert process.returncode == code
    wait_until(lambda: all(map(has_ended, Path("pids").read_text().split())))


def test_old_and_foreign_datagrams_are_ignored_and_counted():
    def answer(datagram, send, sender):
        seq = json.loads(datagram).get("seq")
        if seq == 10:
            send(b'{"seq": 3, "accel_m_s2": [9, 9]}')
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
                other.sendto(b'{"seq": 10, "accel_m_s2": [9, 9]}', sender)
        send(b"{}" if seq is None else json.dumps({"seq": seq, "accel_m_s2": [0, 0]}).encode())

    law()
    with udp_law(answer) as named:
        assert "2 ignored" in cli(f"run s.toml {named} --out run")
    signals, _ = recorded()
    assert signals["controller_ignored"].max() == 2 and signals["pitch_cmd_deg"].abs().max() < 0.1


def test_packed_doubles_close_the_loop_as_json_does():
    def answer(datagram, send, _):
        seq, _, x, y, vx, vy, *_, to_x, to_y, _ = struct.unpack("<17d", datagram)
        accel = 1.2 * (to_x - x) - 1.8 * vx, 1.2 * (to_y - y) - 1.8 * vy
        send(struct.pack("<5d", seq, *accel, math.nan, math.hypot(to_x - x, to_y - y)))

    cli(f"run move.toml {flag('pd.py')} --out json")
    with udp_law(answer) as named:
        named += " --set controller.format=f64"
        assert "3 or 4 little-endian doubles" in cli(f"run move.toml {named}", code=2)
        named += " --set \"controller.log=['distance_m']\""
        cli(f"run move.toml {named} --out packed")
        cli(f"sweep move.toml {named} --runs 4")
    assert tiptilt.load("json").equals(tiptilt.load("packed"))


def test_in_real_time_a_lost_datagram_is_ridden_through():
    def answer(datagram, send, _):
        seq = json.loads(datagram).get("seq")
        if seq != 0:
            send(b"{}" if seq is None else json.dumps({"seq": seq, "accel_m_s2": [0, 0]}).encode())

    law()
    with udp_law(answer) as named:
        cli(f"run s.toml {named} --realtime --set controller.deadline_s=1.5")


def test_suites_sweeps_and_comparisons_take_a_law_but_a_recording_starts_none():
    cli(f"test move.toml {flag('pd.py')}")
    cli(f"sweep move.toml {flag('pd.py')} --vary twin.table.lag_s=0.15,0.25")
    Path("marked.py").write_text("open('started', 'w')\nimport pd")
    cli(f"run move.toml {flag('marked.py')} --out run")
    Path("started").unlink()
    assert "recorded replies" in cli("compare run")
    for line in ("replay run", "report run", "export run --csv -", "compare run run"):
        cli(line)
    assert not Path("started").exists()
    differences = {}
    for name, named in {"open": "", "closed": flag("pd.py")}.items():
        line = f"compare run --json --set table.level_offset_deg=[0,0.02] {named}"
        done = subprocess.run(
            [os.environ["TIPTILT_BIN"], *shlex.split(line)], capture_output=True, check=False
        )
        differences[name] = json.loads(done.stdout)["signals"]["x_m"]["max"]
    assert 0 < differences["closed"] < differences["open"]


def test_the_daemon_uses_its_own_law_and_no_other():
    line = f"serve --listen 127.0.0.1:0 --min-free-mb 10 --set twin.segments=5 {PATIENT} {flag('pd.py')}"
    with subprocess.Popen(
        [os.environ["TIPTILT_BIN"], *shlex.split(line)], stdout=subprocess.PIPE, text=True
    ) as daemon:
        try:
            with tiptilt.Table(daemon.stdout.readline().strip()) as table:
                assert table.status()["controller"]["state"] == "idle"
                with pytest.raises(tiptilt.Refused, match="cannot name a program"):
                    table.run("move.toml", overrides=["controller={command=['touch', 'started']}"])
                assert table.arm()["controller"]["state"] == "ready"
                table.step(mode="external", target_m=[0.02, 0])
                table.wait_until(lambda sample: (sample["signals"].get("law_distance_m") or 1) < 0.005)
                assert table.latest()["signals"]["x_m"] > 0.014
                controller = table.status()["controller"]
                assert controller["state"] == "running" and controller["delay_s"] >= 0.01
                # This law cannot do without a target.
                table.step(mode="external")
                wait_until(lambda: table.status()["recording"] is None)
                assert table.status()["controller"]["state"] == "failed"
                table.reset()
                summary = table.run("move.toml", overrides=["duration_s=1", "check=[]"])["summary"]
                assert summary["outcome"] == "pass"
        finally:
            daemon.terminate()
