import math

import numpy as np
import pytest
import scene
from scene import OBLIQUE, OVERHEAD, WIDE_ANGLE, corners, cover, floater, render, tilted

from tiptilt_tracker.common import Lost
from tiptilt_tracker.lens import Lens
from tiptilt_tracker.tracker import Setup, Tracker

PLACES_M = [(x, y) for x in (-0.27, -0.1, 0.1, 0.27) for y in (-0.16, 0.0, 0.16)]


def tracker_for(camera, calibrated=False):
    if not calibrated:
        tape_error_m = 0.01
        distance_m = math.hypot(*camera.position_m) + tape_error_m
        return Tracker(Setup(scene.CORNERS_M, scene.MARKER_HEIGHT_M, distance_m))
    matrix = np.array([[camera.focal_px, 0, 639.5], [0, camera.focal_px, 359.5], [0, 0, 1]])
    lens = Lens(matrix, np.array([camera.k1, 0, 0, 0]), (scene.WIDTH, scene.HEIGHT))
    return Tracker(Setup(scene.CORNERS_M, scene.MARKER_HEIGHT_M, lens=lens))


def worst_errors(tracker, camera, table):
    """In millimetres and degrees, over the whole table, at any yaw and up to 2° of roll and pitch."""
    random = np.random.default_rng(1)
    errors = []
    for seed, (x_m, y_m) in enumerate(PLACES_M):
        yaw_rad = random.uniform(-math.pi, math.pi)
        cards = tilted([*table, floater(x_m, y_m, yaw_rad)], *random.uniform(-2, 2, 2))
        pose = tracker.locate(render(camera, cards, seed))
        turn_rad = math.remainder(pose.yaw_rad - yaw_rad, math.tau)
        errors.append((1000 * math.hypot(pose.x_m - x_m, pose.y_m - y_m), abs(math.degrees(turn_rad))))
    worst_mm, worst_deg = np.max(errors, axis=0)
    print(f"worst: {worst_mm:.2f} mm, {worst_deg:.2f}°")
    return worst_mm, worst_deg


@pytest.mark.parametrize(
    "camera, calibrated",
    [
        pytest.param(OVERHEAD, False, id="overhead"),
        pytest.param(OBLIQUE, False, id="oblique"),
        pytest.param(scene.Camera((-0.3, 0.2, 1.1), spin_rad=3.0), False, id="upside-down"),
        pytest.param(scene.Camera((0.1, 0.1, 1.2), aim_m=(0.15, -0.08, 0)), False, id="off-centre"),
        pytest.param(OVERHEAD, True, id="overhead-lens"),
        pytest.param(WIDE_ANGLE, True, id="wide-angle-lens"),
    ],
)
def test_within_a_millimetre(camera, calibrated):
    worst_mm, worst_deg = worst_errors(tracker_for(camera, calibrated), camera, corners())
    assert worst_mm < 1 and worst_deg < 0.5


def test_a_camera_too_far_to_the_side_is_refused():
    camera = scene.Camera((0.0, -0.75, 0.65), focal_px=1200)
    with pytest.raises(Lost, match="from vertical"):
        tracker_for(camera).locate(render(camera, [*corners(), floater(0, 0)], blur_px=0.8))


def test_the_scenes_do_need_parallax_and_distortion_corrected():
    assert worst_errors(Tracker(Setup(scene.CORNERS_M, 0.0)), OBLIQUE, corners())[0] > 10
    mild = scene.Camera(OVERHEAD.position_m, k1=-0.08)
    assert worst_errors(tracker_for(mild), mild, corners())[0] > 2


@pytest.mark.parametrize("ids", [(None, 2, 3, 4), (1, 2, None, 4)])
def test_three_corners_are_enough_once_all_were_seen(ids):
    tracker = tracker_for(OBLIQUE)
    with pytest.raises(Lost, match=f"corner markers hidden.*: {ids.index(None) + 1}"):
        tracker.locate(render(OBLIQUE, [*corners(ids), floater(0, 0)]))
    for seed in range(10):
        tracker.locate(render(OBLIQUE, [*corners(), floater(0, 0)], 100 + seed))
    assert worst_errors(tracker, OBLIQUE, corners(ids))[0] < 1


@pytest.mark.parametrize(
    "cards, reason",
    [
        ([*corners(), floater(0.1, 0), cover(0.1, 0)], "floater's marker, 0, is hidden"),
        ([*corners(), floater(0.1, 0), floater(-0.1, 0)], "appears twice"),
        ([*corners((1, None, None, 4)), floater(0.1, 0)], "2, 3"),
        ([*corners((4, 3, 2, 1)), floater(0.1, 0)], "anticlockwise"),
        ([*corners((2, 1, 3, 4)), floater(0.1, 0)], "anticlockwise"),
        ([*corners((2, 3, 4, 1)), floater(0.1, 0)], "--corners-m is wrong"),
        ([], "1, 2, 3, 4"),
    ],
)
def test_lost_with_a_reason(cards, reason):
    tracker = tracker_for(OBLIQUE)
    tracker.locate(render(OBLIQUE, [*corners(), floater(0.1, 0)]))
    with pytest.raises(Lost, match=reason):
        tracker.locate(render(OBLIQUE, cards))


@pytest.mark.parametrize("shade", [scene.BLACK, 130, scene.WHITE])
@pytest.mark.parametrize("target_m", [(0.1, 0.0, scene.MARKER_HEIGHT_M), (-0.35, 0.235, 0.0)])
def test_a_cover_sliding_over_a_marker_never_gives_a_wrong_pose(shade, target_m):
    tracker = tracker_for(OBLIQUE)
    for seed in range(5):
        tracker.locate(render(OBLIQUE, [*corners(), floater(0.1, 0)], seed))
    errors_mm = []
    for overlap_m in np.arange(-0.008, 0.012, 0.001):
        position_m = np.add(target_m, (scene.SIDE_M / 2 + 0.04 - overlap_m, 0, 0.001))
        card = scene.Card(np.array([[shade]]), 0.08, position_m, np.eye(3))
        try:
            pose = tracker.locate(render(OBLIQUE, [*corners(), floater(0.1, 0), card]))
        except Lost:
            continue
        errors_mm.append(1000 * math.hypot(pose.x_m - 0.1, pose.y_m))
    assert max(errors_mm) < 1
