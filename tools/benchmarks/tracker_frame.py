#!/usr/bin/env python3
"""Time the camera tracker on a rendered frame of 1280 by 720 pixels, without video decoding.

Needs: pip install ./tools/tracker
"""

import importlib
import math
import sys
import time
from pathlib import Path

from tiptilt_tracker.tracker import Setup, Tracker

CALLS = 50


def main() -> None:
    # The tracker's tests have the renderer.
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tracker/tests"))
    scene = importlib.import_module("scene")
    distance_m = math.hypot(*scene.OVERHEAD.position_m)
    tracker = Tracker(Setup(scene.CORNERS_M, scene.MARKER_HEIGHT_M, distance_m))
    frame = scene.render(scene.OVERHEAD, [*scene.corners(), scene.floater(0.1, 0.05, 0.3)], 0)
    started_s = time.process_time()
    for _ in range(CALLS):
        tracker.locate(frame)
    print(f"{1e3 * (time.process_time() - started_s) / CALLS:.1f} ms of processor time a frame")


if __name__ == "__main__":
    main()
