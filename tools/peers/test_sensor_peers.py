"""`probe` and `calibrate` against senders that share no code with tiptilt, and start as real ones do."""

import itertools
import json
import os
import socket
import struct
import subprocess
import time
import tomllib
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

TIPTILT = Path(__file__).parents[2] / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")
LOOPBACK, GROUP = "127.0.0.1", "239.255.42.99"
RATE_HZ = 60


def run(arguments: list[str], folder: Path, bench: str, send: Callable[[int], object]) -> bytes:
    """A command's output. Calls `send` with each frame's number for as long as the command runs."""
    (folder / "bench.toml").write_text(bench)
    command = [str(TIPTILT), *arguments, "--bench", str(folder / "bench.toml")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for number in itertools.takewhile(lambda _: process.poll() is None, itertools.count()):
            send(number)
            time.sleep(1 / RATE_HZ)
        return process.communicate()[0]


def probe(folder: Path, bench: str, send: Callable[[int], object]) -> Any:
    return json.loads(run(["probe", "--seconds", "2", "--json"], folder, bench, send))


def udp_socket() -> socket.socket:
    """Its multicast never leaves this computer."""
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(LOOPBACK))
    bound.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 0)
    bound.bind((LOOPBACK, 0))
    bound.setblocking(False)
    return bound


def free_port() -> int:
    with udp_socket() as placeholder:
        return int(placeholder.getsockname()[1])


@pytest.mark.parametrize("is_live", [True, False])
def test_motive_multicasts_to_a_client_that_sent_a_whole_connect(is_live: bool, tmp_path: Path) -> None:
    port = free_port()

    def packet(kind: int, payload: bytes) -> bytes:
        return struct.pack("<HH", kind, len(payload)) + payload

    def serve(number: int) -> None:
        body = struct.pack("<i8fh", 2, 0.1, 0.9, -0.05, 0, 0, 0, 1, 0, 1)
        ending = struct.pack("<8xd24xh4x", number / RATE_HZ, 0 if is_live else 4)
        motive.sendto(
            packet(7, struct.pack("<4i", number, 0, 0, 1) + body + bytes(16) + ending), (GROUP, port)
        )
        try:
            request, client = motive.recvfrom(1024)
        except BlockingIOError:
            return
        if request[:2] == bytes(2) and len(request) >= 4 + 264:
            info = struct.pack("<260x4B8xH?4s", 3, 1, 0, 0, port, True, socket.inet_aton(GROUP))
            motive.sendto(packet(1, info), client)

    with udp_socket() as motive:
        addresses = f"listen = '{LOOPBACK}:{port}'\nserver = '{LOOPBACK}:{motive.getsockname()[1]}'"
        found = probe(tmp_path, f"[camera]\nprotocol = 'natnet'\nbody = 2\nup = 'y'\n{addresses}", serve)
    if is_live:
        assert (found["camera"]["x_m"], found["camera"]["y_m"]) == pytest.approx((0.1, 0.05))
    else:
        assert "recorded take" in found["camera"]["problem"]


@pytest.mark.parametrize(("before_m", "is_seen"), [(0.001, True), (0.2, False)])
def test_a_pose_of_zeros_is_lost_only_after_a_jump(before_m: float, is_seen: bool, tmp_path: Path) -> None:
    port = free_port()

    def send(number: int) -> None:
        for step, x_m in enumerate([before_m, 0, 0, 0, 0, 0]):
            pose = {"frame": 6 * number + step, "x": x_m, "y": 0, "yaw": 0}
            sender.sendto(json.dumps(pose).encode(), (LOOPBACK, port))

    with udp_socket() as sender:
        found = probe(tmp_path, f"[camera]\nprotocol = 'json'\nlisten = '{LOOPBACK}:{port}'", send)
    assert found["camera"]["ok"] == is_seen


def slow_sketch() -> tuple[str, Callable[[int], object]]:
    """A bench, and the sender of a sketch on it that takes 5.5 s to give its first reading."""
    near, far = os.openpty()
    tty.setraw(far)
    started_s = time.monotonic()

    def send(number: int) -> None:
        since_s = time.monotonic() - started_s
        if since_s < 1.5:
            os.write(near, b"\r\nStarting...\r\n")
        elif since_s > 5.5 and number % 6 == 0:
            os.write(near, b"Load_cell output val: 8.16\r\n")

    return f"[load_cell]\nprotocol = 'hx711-olkal'\nport = '{os.ttyname(far)}'", send


def test_a_sketch_is_waited_for_after_its_banner(tmp_path: Path) -> None:
    cell = probe(tmp_path, *slow_sketch())["load_cell"]
    assert cell["tension_n"] == pytest.approx(8.16 * 9.80665e-3)
    assert any("its filter delays" in warning for warning in cell["warnings"])


def test_a_sketch_is_waited_for_before_it_is_tared(tmp_path: Path) -> None:
    run(["calibrate", "load-cell", "--tare-only", "--yes"], tmp_path, *slow_sketch())
    tare_n = tomllib.loads((tmp_path / "bench.toml").read_text())["load_cell"]["tare"]
    assert round(tare_n / 9.80665e-3, 2) == 8.16
