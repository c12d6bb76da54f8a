"""Tracks each frame, and sends its pose."""

import json
import socket
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from .common import Lost
from .tracker import Pose, Tracker
from .video import Frame

STATUS_INTERVAL_S = 1.0


@dataclass(frozen=True)
class Destination:
    family: socket.AddressFamily
    host: str
    port: int


def message(frame: Frame, pose: Pose | None) -> str:
    fields: dict[str, float] = {"frame": frame.number, "t": round(frame.time_s, 6), "valid": pose is not None}
    if pose is not None:
        fields |= {"x": round(pose.x_m, 6), "y": round(pose.y_m, 6), "yaw": round(pose.yaw_rad, 6)}
    return json.dumps(fields)


def stream(frames: Iterable[Frame], tracker: Tracker, destination: Destination | None, echo: bool) -> None:
    status = _Status()
    with socket.socket(destination.family if destination else socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for frame in frames:
            try:
                pose, state = tracker.locate(frame.image), "tracking"
            except Lost as reason:
                pose, state = None, f"lost: {reason}"
            text = message(frame, pose)
            if destination is not None:
                try:
                    sender.sendto(text.encode(), (destination.host, destination.port))
                except OSError as error:  # the network may come back
                    state = f"cannot send to {destination.host}: {error.strerror}"
            if echo:
                print(text, flush=True)
            status.show(frame, state)


class _Status:
    """Prints changes of state, but not so often that a flickering marker floods the terminal."""

    def __init__(self) -> None:
        self._shown = ""
        self._next_s = 0.0

    def show(self, frame: Frame, state: str) -> None:
        if state != self._shown and frame.time_s >= self._next_s:
            print(f"frame {frame.number}: {state}", file=sys.stderr)
            self._shown, self._next_s = state, frame.time_s + STATUS_INTERVAL_S
