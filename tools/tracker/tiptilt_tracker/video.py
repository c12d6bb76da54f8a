"""Grey frames from a camera or a video file."""

import itertools
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from .common import BadInput, CameraFailed, Image

FALLBACK_RATE_HZ = 30.0
RELEASE_WITHIN_S = 1.0


@dataclass(frozen=True)
class Frame:
    number: int
    time_s: float
    image: Image


def is_camera(source: str) -> bool:
    return source.isdecimal() or source.startswith("/dev/")


def camera_frames(source: str, size_px: tuple[int, int] | None, rate_hz: float | None) -> Iterator[Frame]:
    """The camera's newest frame, each time that one is asked for."""
    return newest(_captured_frames(source, size_px, rate_hz))


def newest(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    """Reads `frames` on a thread of its own, and drops those that a slow consumer would get late."""
    changed, is_closed = threading.Condition(), threading.Event()
    waiting: list[Frame] = []
    ending: list[Exception | None] = []

    def read() -> None:
        failure = None
        try:
            for frame in itertools.takewhile(lambda _: not is_closed.is_set(), frames):
                with changed:
                    waiting[:] = [frame]
                    changed.notify()
        except Exception as error:  # noqa: BLE001 - it is raised again on the consumer's thread
            failure = error
        frames.close()
        with changed:
            ending.append(failure)
            changed.notify()

    reader = threading.Thread(target=read, name="camera", daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                if not waiting:
                    break
                frame = waiting.pop()
            yield frame
        if ending[0] is not None:
            raise ending[0]
    finally:
        is_closed.set()
        reader.join(RELEASE_WITHIN_S)


def _captured_frames(
    source: str, size_px: tuple[int, int] | None, rate_hz: float | None
) -> Generator[Frame, None, None]:
    capture = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise CameraFailed(
                f"cannot open camera {source}: check that it is plugged in, free and permitted"
            )
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # raw video is slow over USB 2
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)  # with one, every other frame finds no buffer to go to
        capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # focusing changes the focal length
        if size_px is not None:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])
        if rate_hz is not None:
            capture.set(cv2.CAP_PROP_FPS, rate_hz)
        started_s = time.monotonic()
        for number, image in enumerate(_images(capture)):
            height, width = image.shape
            if size_px not in (None, (width, height)):
                raise BadInput(f"camera {source} does not offer that --size-px; it chose {width} {height}")
            yield Frame(number, time.monotonic() - started_s, image)
        raise CameraFailed(f"camera {source} stopped sending frames: check its cable")
    finally:
        capture.release()


def file_frames(path: Path, rate_hz: float | None) -> Iterator[Frame]:
    if not path.is_file():
        raise BadInput(f"{path}: no such file; give a video file, or a camera such as 0 or /dev/video0")
    capture = cv2.VideoCapture(str(path.resolve()))
    try:
        images = _images(capture)
        first = next(images, None)
        if first is None:
            raise BadInput(f"{path}: not a video that OpenCV can read; try MP4 or AVI")
        stated_hz = capture.get(cv2.CAP_PROP_FPS)
        rate_hz = rate_hz or (stated_hz if stated_hz > 0 else FALLBACK_RATE_HZ)
        for number, image in enumerate(itertools.chain([first], images)):
            yield Frame(number, number / rate_hz, image)
    finally:
        capture.release()


def in_real_time(frames: Iterator[Frame]) -> Iterator[Frame]:
    started_s = None
    for frame in frames:
        started_s = started_s or time.monotonic()
        time.sleep(max(0.0, started_s + frame.time_s - time.monotonic()))
        yield frame


def _images(capture: cv2.VideoCapture) -> Iterator[Image]:
    while True:
        read, colour = capture.read()
        if not read:
            return
        yield np.asarray(cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), np.uint8)
