"""One `tiptilt run`, with this process as its external law."""

import json
import os
import secrets
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, cast

from .errors import Refused, TiptiltError
from .types import Json, LocalRun, Plant

BAD_INPUT = 2
MAX_DATAGRAM_BYTES = 65536
HELLO = b'{"type":"hello"'
# In lockstep the twin waits as long as a learner or a debugger likes. It stops if this process ends.
TIMEOUT_S = 604800


@dataclass(frozen=True)
class Setup:
    """What a run is made of."""

    scenario: str | Path
    plant: Plant = "twin"
    bench: str | Path | None = None
    overrides: Sequence[str] = ()

    def command(self, verb: str, port: int | None, *flags: str) -> list[str]:
        """With a port, the law is whoever listens there."""
        binary = os.environ.get("TIPTILT_BIN") or shutil.which("tiptilt")
        if binary is None or shutil.which(binary) is None:
            raise TiptiltError(f"cannot find {binary or 'tiptilt'}; put it on the path, or set TIPTILT_BIN")
        # Naming a command first drops whatever the bench file says about a UDP law of its own.
        law = ["command=['-']", f"udp=127.0.0.1:{port}", f"timeout_s={TIMEOUT_S}"] if port else []
        overrides = [*(f"controller.{setting}" for setting in law), *self.overrides]
        words = [binary, verb, "--json", "--log-level=warn", f"--plant={self.plant}", *flags]
        words += [f"--bench={self.bench}"] if self.bench else []
        return [*words, *(f"--set={setting}" for setting in overrides), "--", str(self.scenario)]

    def merged(self) -> Json:
        """The settings, as `tiptilt check` gives them. It opens no port."""
        checked = subprocess.run(self.command("check", 1), capture_output=True, text=True, check=False)
        if checked.returncode:
            raise Refused("invalid", checked.stderr.strip(), None)
        return cast(Json, json.loads(checked.stdout))

    def fresh_folder(self, under: str | Path) -> Path:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{Path(self.scenario).stem}-{self.plant}"
        return Path(under, f"{name}-{secrets.token_hex(3)}")


class Episode:
    """Iterating gives the observations' messages, and each needs a `reply`. Closing it stops the bench safely.

    Without `out`, the recording is thrown away. `log` names the values that replies may log.
    """

    def __init__(
        self,
        setup: Setup,
        seed: int,
        out: Path | None,
        log: Sequence[str] = (),
        format: Literal["json", "f64"] = "json",
    ) -> None:
        self.hello: Json = {}
        self._log, self._format = log, format
        self._printed = b""
        self._is_lockstep = setup.plant == "twin"
        self._is_disposable = out is None and self._is_lockstep
        with ExitStack() as held:
            self._folder = out or Path(held.enter_context(tempfile.TemporaryDirectory()))
            self._socket = held.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
            self._socket.bind(("127.0.0.1", 0))
            self._errors = held.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            port = self._socket.getsockname()[1]
            self._process = held.enter_context(
                subprocess.Popen(
                    setup.command("run", port, f"--seed={seed}", f"--out={self._folder}"),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=self._errors,
                )
            )
            self._held = held.pop_all()
        assert self._process.stdout is not None
        self._output = self._process.stdout.fileno()
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._poll.register(self._output, select.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.observe, None)

    def observe(self) -> bytes | None:
        """Waits for the newest observation. None once the run has ended."""
        newest = None
        while ready := self._poll.poll(0 if newest else None):
            if ready[0][0] == self._output:
                printed = os.read(self._output, MAX_DATAGRAM_BYTES)
                self._printed += printed
                if not printed:
                    return None
                continue
            try:
                datagram = self._socket.recv(MAX_DATAGRAM_BYTES) if self.hello else self._accept()
            except ConnectionRefusedError:
                continue
            if datagram.startswith(HELLO):
                self._greet(json.loads(datagram))
            elif self._is_lockstep:
                return datagram
            else:
                newest = datagram
        return newest

    def reply(self, message: bytes) -> None:
        try:
            self._socket.send(message)
        except ConnectionRefusedError:
            pass  # A run that has just ended says why by itself.

    def result(self) -> LocalRun:
        """The run, once `observe` has given None."""
        self._process.wait()
        self._errors.seek(0)
        return concluded(self._process.returncode, self._printed, self._errors.read(), self._folder)

    def close(self) -> None:
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGKILL if self._is_disposable else signal.SIGINT)
            self._process.communicate()
        self._held.close()

    def _accept(self) -> bytes:
        """The first datagram. Later ones are taken only from its sender."""
        datagram, sender = self._socket.recvfrom(MAX_DATAGRAM_BYTES)
        self._socket.connect(sender)
        return datagram

    def _greet(self, hello: Json) -> None:
        self.hello = hello
        log = list(dict.fromkeys([*self._log, *hello["needs"]]))
        self.reply(json.dumps({"log": log, "format": self._format}).encode())


def concluded(code: int, printed: bytes, errors: str, folder: Path) -> LocalRun:
    """The run that `tiptilt run --json` has left, or the error that it gave instead."""
    if code == BAD_INPUT:
        raise Refused("invalid", errors.strip(), None)
    if not printed:
        raise TiptiltError(f"tiptilt ended with code {code}: {errors.strip()}")
    sys.stderr.write(errors)
    files = sorted(path.name for path in folder.glob("*"))
    return {"name": folder.name, "folder": folder, "summary": json.loads(printed), "files": files}
