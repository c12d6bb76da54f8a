"""tiptilt against Modbus programs that share no code with it: a pymodbus server, and mbpoll.

Run `pytest tools/peers` after `cargo build`, or name the binary in TIPTILT_BIN.
Needs pymodbus 3.16, pyserial and mbpoll.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import time
import tomllib
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from pymodbus.server import ModbusSerialServer, ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

TIPTILT = Path(__file__).parents[2] / os.environ.get("TIPTILT_BIN", "target/debug/tiptilt")
STATUS, COMMANDED, POSITION, MOVE = 0x1003, 0x602A, 0x602C, 0x6200
ENABLED = 2
LEGS = """
profile = "leadshine-rs"
timeout_s = 1
zero_is_level = true
roll = { unit = 1, arm_m = 0.15, counts_per_m = -2e6 }
pitch = { unit = 2, arm_m = 0.15, counts_per_m = 2e6 }
"""

Write = tuple[int, int, list[int]]


def leadshine(unit: int, position: list[int], writes: list[Write]) -> SimDevice:
    """A drive that logs each write, and is at its target at once. Its encoder rests 16 counts off."""

    async def on_access(
        _function: int, first: int, address: int, _count: int, memory: list[int], written: Any
    ) -> None:
        if written is not None:
            writes.append((unit, address, list(written)))
            if address == MOVE:
                position[:] = written[1:3]
        memory[STATUS - first] = ENABLED
        memory[COMMANDED - first : POSITION - first + 2] = [*position, position[0], position[1] + 16]

    sizes = {STATUS: 1, COMMANDED: 4, MOVE: 8}
    blocks = [SimData(at, values=[0] * size, datatype=DataType.REGISTERS) for at, size in sizes.items()]
    return SimDevice(id=unit, simdata=blocks, action=on_access)


def null_modem() -> list[str]:
    """Two ptys, joined for as long as the event loop runs."""
    pairs = [os.openpty(), os.openpty()]
    for (near, far), (other, _) in zip(pairs, reversed(pairs), strict=True):
        tty.setraw(far)
        asyncio.get_running_loop().add_reader(near, lambda a, b: os.write(b, os.read(a, 256)), near, other)
    return [os.ttyname(far) for _, far in pairs]


async def drive_pymodbus(link: str, bench: Path) -> None:
    writes: list[Write] = []
    drives = [leadshine(1, [0xFFFF, 0xFC2D], writes), leadshine(2, [0, 500], writes)]
    server: ModbusTcpServer | ModbusSerialServer
    if link == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            address = placeholder.getsockname()
        server = ModbusTcpServer(drives, address=address)
        bench.write_text(f'[drives]\naddress = "127.0.0.1:{address[1]}"{LEGS}')
    else:
        ours, theirs = null_modem()
        server = ModbusSerialServer(drives, port=theirs, baudrate=115200)
        bench.write_text(f'[drives]\nport = "{ours}"{LEGS}')
    await server.serve_forever(background=True)

    async def tiptilt(*arguments: str) -> Any:
        command = [str(TIPTILT), *arguments, "--bench", str(bench), "--json"]
        return json.loads(await asyncio.to_thread(lambda: subprocess.check_output(command, timeout=60)))

    found = await tiptilt("probe", "--seconds", "1")
    assert (found["roll"]["counts"], found["pitch"]["counts"]) == (-979, 500)
    assert not writes, "a probe moves and enables nothing"

    # A tenth of 15°/s on 150 mm is 3.93 mm/s, or 47 rpm. -1500 is FFFF FA24.
    await tiptilt("jog", "pitch", "--by-mm", "-1")
    assert writes == [(2, MOVE, [0x11, 0xFFFF, 0xFA24, 47, 50, 50, 0, 0x10])]

    writes.clear()
    assert await tiptilt("level") == {"level": True}
    last_moves = {unit: words for unit, address, words in writes if address == MOVE}
    assert last_moves == {unit: [0x11, 0, 0, 471, 50, 50, 0, 0x10] for unit in (1, 2)}
    await server.shutdown()  # type: ignore[no-untyped-call]


@pytest.mark.parametrize("link", ["tcp", "rtu"])
def test_tiptilt_drives_a_pymodbus_server(link: str, tmp_path: Path) -> None:
    asyncio.run(drive_pymodbus(link, tmp_path / "bench.toml"))


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def mbpoll(drives: dict[str, Any], unit: int, kind: str, address: int, *values: int) -> list[int]:
    """Reads one value, or writes `values`."""
    if "address" in drives:
        device, port = drives["address"].split(":")
        line = ["-m", "tcp", "-p", port]
    else:
        device, line = os.path.realpath(drives["port"]), ["-m", "rtu", "-b", "115200", "-P", "none"]
    request = ["-0", "-1", "-B", "-o", "5", "-a", str(unit), "-t", kind, "-r", str(address)]
    text = subprocess.check_output(["mbpoll", *line, *request, device, *map(str, values)], text=True)
    return [int(value) for value in re.findall(r"^\[\d+\]:\s+(-?\d+)", text, re.MULTILINE)]


@pytest.mark.parametrize("link", ["tcp", "rtu"])
def test_mbpoll_drives_the_emulator(link: str, tmp_path: Path) -> None:
    command = [str(TIPTILT), "emulate", "--dir", str(tmp_path), "--set", f"drives.link='{link}'"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as emulator:
        try:
            wait_until((tmp_path / "bench.toml").exists)
            drives = tomllib.loads((tmp_path / "bench.toml").read_text())["drives"]
            assert mbpoll(drives, 4, "1", 0) == [1], "the emergency stop's contact is closed"
            assert mbpoll(drives, 2, "4", STATUS) == [ENABLED]
            mbpoll(drives, 2, "4", MOVE, 0x11, 0xFFFF, 0xFC2D, 300, 100, 100, 0, 0x10)
            wait_until(lambda: mbpoll(drives, 2, "4:int", POSITION) == [-979])
            assert mbpoll(drives, 2, "4", STATUS) == [ENABLED], "enabled, and standing"
        finally:
            emulator.terminate()
