"""The daemon's answers. Its OpenAPI description has every field."""

from pathlib import Path
from typing import Any, Literal, TypedDict

Json = dict[str, Any]
Plant = Literal["twin", "emulator", "hardware"]
State = Literal["idle", "armed", "running", "stopping", "faulted"]
Mode = Literal["level", "tilt", "position", "tension", "orbit", "external"]
Signals = dict[str, float | None]


class Fault(TypedDict):
    name: str
    device: str | None
    advice: str


class Run(TypedDict):
    name: str
    summary: Json | None
    files: list[str]


class LocalRun(TypedDict):
    """A run that this process started."""

    name: str
    folder: Path
    summary: Json
    files: list[str]


class Sample(TypedDict):
    clock_s: float
    state: State
    mode: Mode
    signals: Signals
    shadow: Json | None


class Status(Sample):
    plant: Plant
    bench: Json
    blocker: str | None
    control: Json | None
    controller: Json | None
    devices: list[Json]
    faults: list[Fault]
    gains: Json
    last_run: Run | None
    recording: str | None
    scenario: Json | None
    step: Json | None
    tare_n: float
    timing: Json
    warnings: list[str]
