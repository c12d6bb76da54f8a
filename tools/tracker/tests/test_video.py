"""The camera's thread, with a scripted camera in place of OpenCV's."""

import threading

import cv2
import numpy as np
import pytest

from tiptilt_tracker import video
from tiptilt_tracker.common import CameraFailed


class ScriptedCamera:
    """Gives one frame, then four more once `go_on` is set, and then fails."""

    def __init__(self):
        self.settings, self.readers, self.count = {}, set(), 0
        self.go_on, self.released = threading.Event(), threading.Event()

    def isOpened(self):
        return True

    def set(self, name, value):
        self.settings[name] = value

    def read(self):
        self.readers.add(threading.current_thread())
        assert self.count == 0 or self.go_on.wait(60)
        self.count += 1
        return self.count <= 5, np.zeros((8, 8, 3), np.uint8)

    def release(self):
        self.released.set()


def test_a_slow_tracker_gets_the_newest_frame_and_then_the_cameras_failure(monkeypatch):
    camera = ScriptedCamera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: camera)
    frames = video.camera_frames("0", None, None)
    assert next(frames).number == 0
    camera.go_on.set()
    assert camera.released.wait(60)
    assert next(frames).number == 4
    with pytest.raises(CameraFailed, match="stopped sending"):
        next(frames)
    assert camera.settings[cv2.CAP_PROP_BUFFERSIZE] == 2
    assert threading.current_thread() not in camera.readers
