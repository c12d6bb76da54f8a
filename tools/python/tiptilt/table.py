"""The table, through its daemon."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self, cast
from urllib.parse import quote

from websockets.exceptions import WebSocketException

from .errors import Faulted, Refused, Stopped, TiptiltError, Unreachable
from .link import PATIENCE_S, Link
from .types import Json, Plant, Run, Sample, Status

POLL_S = 0.05


class Table:
    """In a `with` block it keeps control however long the script pauses, and an exception stops the table."""

    def __init__(
        self, url: str | None = None, *, token: str | None = None, client: str | None = None
    ) -> None:
        self._link = Link(
            url or os.environ.get("TIPTILT_URL", "127.0.0.1:7878"),
            client or f"python-{secrets.token_hex(3)}",
            token or os.environ.get("TIPTILT_TOKEN"),
        )
        self._held = ExitStack()
        self._stepped_s = 0.0

    def __enter__(self) -> Self:
        self.status()
        self._held.enter_context(self._link.presence())
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._held:
            if error is not None:
                try:
                    self.stop()
                except (TiptiltError, TimeoutError) as failure:
                    error.add_note(f"The table could not be stopped: {failure}")
            with suppress(Unreachable):
                self.release_control()

    def status(self) -> Status:
        return cast(Status, self._link.call("/status"))

    def take_control(self, *, force: bool = False, wait_s: float = 0) -> Status:
        """Only needed to wait for, or take over from, another client."""
        deadline_s = time.monotonic() + wait_s
        while True:
            try:
                return self._post("/control", force=force)
            except Refused as refusal:
                if refusal.code != "not_in_control" or time.monotonic() >= deadline_s:
                    raise
            time.sleep(POLL_S)

    def release_control(self) -> Status:
        return self._post("/control/release")

    def arm(self) -> Status:
        return self._post("/arm")

    def stop(self) -> Status:
        """Returns once the table is at rest and its run is saved, as the status's `last_run`."""
        name = self._post("/stop")["recording"]
        return self._await_end(name, PATIENCE_S)

    def emergency_stop(self) -> Status:
        return self._post("/emergency-stop")

    def reset(self) -> Status:
        return self._post("/reset")

    def tare(self) -> Status:
        return self._post("/tare")

    def step(self, **keys: Any) -> Status:
        """Takes the keys of a scenario's `[[step]]`."""
        status = self._post("/step", **keys)
        if "mode" in keys:
            self._stepped_s = status["clock_s"]
        return status

    def move_to(self, x_m: float, y_m: float, **keys: Any) -> Status:
        return self.step(mode="position", target_m=[x_m, y_m], **keys)

    def tilt(self, roll_deg: float, pitch_deg: float, **keys: Any) -> Status:
        return self.step(mode="tilt", roll_deg=roll_deg, pitch_deg=pitch_deg, **keys)

    def hold_tension(self, tension_n: float, **keys: Any) -> Status:
        return self.step(mode="tension", tension_n=tension_n, **keys)

    def spool(self, length_m: float, speed_m_s: float) -> Status:
        return self.step(length_m=length_m, spool_speed_m_s=speed_m_s)

    def set_gains(self, *, designed: bool = False, **gains: Json) -> Status:
        """Takes `lqr`, `position_pid` and `tension_pid`."""
        return self._post("/gains", designed=designed, **gains)

    def preview_gains(self, *, designed: bool = False, **gains: Json) -> Json:
        return cast(Json, self._link.call("/gains/preview", {"designed": designed, **gains}))

    def note(self, text: str) -> Status:
        return self._post("/note", text=text)

    def inject(self, kind: str, device: str | None = None, **keys: float) -> Status:
        return self._post("/inject", kind=kind, device=device, **keys)

    def swap_plant(self, plant: Plant) -> Status:
        return self._post("/plant", plant=plant)

    def run(self, scenario: str | Path, *, overrides: Sequence[str] = (), seed: int | None = None) -> Run:
        """Plays a built-in scenario or a file to its end. A failed check is in the summary, not an error."""
        path = Path(scenario)
        text = _read_text(path) if path.suffix or path.is_file() else None
        status = self._post("/scenario", name=path.stem, toml=text, set=list(overrides), seed=seed)
        name = status["recording"] or cast(Run, status["last_run"])["name"]
        self._await_end(name, float("inf"))
        return self._stored(name)

    def runs(self) -> list[Run]:
        return cast(list[Run], self._link.call("/runs")["runs"])

    def download(self, name: str, folder: str | Path) -> Path:
        """Copies a run's files into `folder`, and overwrites nothing."""
        files, folder = self._stored(name)["files"], Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            source = self._link.open(f"/runs/{quote(name, safe='')}/{quote(file, safe='')}")
            with source, open(folder / Path(file).name, "xb") as copy:
                shutil.copyfileobj(source, copy)
        return folder

    def latest(self) -> Sample:
        """The sample of the latest cycle, however long ago the last call was."""
        status = self._link.call("/status")
        return cast(Sample, {key: status[key] for key in Sample.__annotations__})

    def telemetry(self, rate_hz: float = 30) -> Generator[Sample, None, None]:
        """Samples in order. A slow reader gets old ones and then loses some, so it should use `latest`."""
        with self._link.socket(rate_hz=rate_hz) as socket:
            while True:
                try:
                    frame = json.loads(socket.recv(PATIENCE_S))
                except (WebSocketException, TimeoutError) as error:
                    raise Unreachable(f"the telemetry ended: {error}") from None
                if frame["type"] == "sample":
                    yield frame

    def wait_until(
        self, condition: Callable[[Sample], bool], *, hold_s: float = 0, timeout_s: float = 60
    ) -> Sample:
        """Waits until `condition` has held for `hold_s`. It fails at once if the table is not armed."""
        deadline_s, since_s = time.monotonic() + timeout_s, None
        with closing(self.telemetry()) as samples:
            while True:
                sample = next(samples)
                if sample["state"] not in ("armed", "running"):
                    faults = self.status()["faults"]
                    raise Faulted(faults) if faults else Stopped(f"the table is {sample['state']}")
                since_s = (since_s or sample["clock_s"]) if condition(sample) else None
                if since_s is not None and sample["clock_s"] - since_s >= hold_s:
                    return sample
                if time.monotonic() > deadline_s:
                    raise TimeoutError(f"not there after {timeout_s} s: {sample['signals']}")

    def wait_until_settled(
        self,
        *,
        tolerance_m: float = 0.002,
        tolerance_n: float = 0.005,
        speed_m_s: float = 0.003,
        hold_s: float = 0.5,
        timeout_s: float = 60,
    ) -> Sample:
        """Waits until the floater rests at its target position, or its tension is at its target."""
        status = self.status()
        step = status["step"] or {}
        if status["state"] in ("armed", "running") and status["mode"] not in ("position", "tension"):
            raise TiptiltError(f"{status['mode']} mode has no target to settle at")
        # Until then the reference itself is on its way.
        moving_s = max([step.get("ramp_s", 0), *(point["after_s"] for point in step.get("waypoints", []))])
        earliest_s = self._stepped_s + moving_s

        def is_settled(sample: Sample) -> bool:
            now = {
                name: float("nan") if value is None else value for name, value in sample["signals"].items()
            }
            if sample["clock_s"] < earliest_s:
                return False
            if sample["mode"] == "tension":
                return abs(now["tension_filtered_n"] - now["target_tension_n"]) <= tolerance_n
            return now["position_error_m"] <= tolerance_m and now["speed_m_s"] <= speed_m_s

        return self.wait_until(is_settled, hold_s=hold_s, timeout_s=timeout_s)

    def _post(self, path: str, /, **body: Any) -> Status:
        return cast(Status, self._link.call(path, body))

    def _stored(self, name: str) -> Run:
        return cast(Run, self._link.call(f"/runs/{quote(name, safe='')}"))

    def _await_end(self, name: str | None, timeout_s: float) -> Status:
        deadline_s = time.monotonic() + timeout_s
        while (status := self.status())["recording"] == name and name is not None:
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"the table is still {status['state']} after {timeout_s} s")
            time.sleep(POLL_S)
        return status


def _read_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
