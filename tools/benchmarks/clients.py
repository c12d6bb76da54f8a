"""What telemetry clients cost the daemon, and how soon a stop reaches the cycle.

Usage: python tools/benchmarks/clients.py target/release/tiptilt [SECONDS]. It needs the package in tools/python.
"""

import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from threading import Event, Thread

import tiptilt

CLIENTS = 50
STOPS = 10
HANDSHAKE = (
    b"GET /api/v1/telemetry?rate_hz=100 HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
    b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def read_all(sockets: list[socket.socket], received: list[int], done: Event) -> None:
    selector = selectors.DefaultSelector()
    for index, client in enumerate(sockets):
        selector.register(client, selectors.EVENT_READ, index)
    while not done.wait(0.01):
        for key, _ in selector.select(0):
            received[key.data] += sockets[key.data].recv(1 << 20).count(b'"sample"')


def resident_mb(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1e3


def observe(label: str, table: tiptilt.Table, pid: int, seconds: float) -> None:
    table.arm()
    table.move_to(0.05, 0)
    memory_mb = []
    for _ in range(4):
        time.sleep(seconds / 4)
        memory_mb.append(round(resident_mb(pid), 1))
    timing = table.status()["timing"]
    table.stop()
    print(
        f"{label}: {timing['missed']} of {timing['cycles']} cycles missed, "
        f"p99 lateness {timing['lateness_us']['p99']:.0f} us, resident MB by quarter {memory_mb}"
    )


def cycles_before_stop(table: tiptilt.Table, port: int) -> tuple[int, float]:
    """The cycles that ran armed after the request left, and the time until the one that took it."""
    table.arm()
    samples = table.telemetry(1000)
    # The sample that comes the quickest ties the daemon's clock to this one.
    offset_s = min(-next(samples)["clock_s"] + time.monotonic() for _ in range(50))
    with socket.create_connection(("127.0.0.1", port)) as line:
        sent_s = time.monotonic() - offset_s
        line.sendall(b"POST /api/v1/stop HTTP/1.1\r\nHost: localhost\r\n\r\n")
        line.recv(1)
    late = 0
    while (sample := next(samples))["state"] == "armed":
        late += sample["clock_s"] > sent_s
    samples.close()
    return late, sample["clock_s"] - sent_s


def main() -> None:
    binary, seconds = sys.argv[1], float(sys.argv[2]) if len(sys.argv) > 2 else 60.0
    with tempfile.TemporaryDirectory() as runs:
        command = [binary, "serve", "--listen", "127.0.0.1:0", "--runs", runs, "--log-level", "warn"]
        daemon = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        done = Event()
        try:
            url = daemon.stdout.readline().strip() if daemon.stdout else ""
            port = int(url.rsplit(":", 1)[1])
            with tiptilt.Table(url) as table:
                observe("no clients", table, daemon.pid, seconds)
                sockets = [socket.create_connection(("127.0.0.1", port)) for _ in range(CLIENTS)]
                for client in sockets:
                    client.sendall(HANDSHAKE)
                received = [0] * (CLIENTS - 1)
                Thread(target=read_all, args=[sockets[1:], received, done], daemon=True).start()
                observe(f"{CLIENTS} clients, one deaf", table, daemon.pid, seconds)
                print(f"samples for each reader: {min(received)} to {max(received)}")
                late, delays_s = zip(*(cycles_before_stop(table, port) for _ in range(STOPS)), strict=True)
                print(
                    f"{STOPS} stops: armed cycles after sending {late}, at most {max(delays_s) * 1e3:.1f} ms"
                )
        finally:
            done.set()
            daemon.terminate()
            daemon.wait()


if __name__ == "__main__":
    main()
