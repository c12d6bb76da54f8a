"""From the image to the table's plane, and where the camera stands over it."""

import math

import cv2
import numpy as np

from .common import Floats, Lost

# Beyond this, a small error in the camera's distance is a large one in its height.
MAX_OBLIQUITY_DEG = 45


def fit_homography(image_points: Floats, table_m: Floats) -> Floats:
    homography, _ = cv2.findHomography(image_points, table_m)
    if homography is None:
        raise Lost("the corner markers are in a line")
    return np.asarray(homography, np.float64)


def project(homography: Floats, points: Floats) -> Floats:
    mapped = np.column_stack([points, np.ones(len(points))]) @ homography.T
    return np.asarray(mapped[:, :2] / mapped[:, 2:], np.float64)


def centre(corners: Floats) -> Floats:
    """Where the diagonals cross. Unlike the mean of the corners, perspective does not move it."""
    a, b, c, d = np.column_stack([corners, np.ones(4)])
    crossing = np.cross(np.cross(a, c), np.cross(b, d))
    return np.asarray(crossing[:2] / crossing[2], np.float64)


def is_clockwise(points: Floats) -> bool:
    """Whether image points go clockwise round a convex shape, as displayed."""
    sides = np.roll(points, -1, axis=0) - points
    following = np.roll(sides, -1, axis=0)
    return bool(np.all(sides[:, 0] * following[:, 1] > sides[:, 1] * following[:, 0]))


def is_square(corners: Floats, tolerance: float) -> bool:
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    diagonals = np.linalg.norm(corners[:2] - corners[2:], axis=1)
    lengths = np.concatenate([sides, diagonals / math.sqrt(2)])
    return bool(np.ptp(lengths) < tolerance * lengths.mean())


def camera_from_rays(rays: Floats, table_m: Floats) -> Floats:
    """The position of a calibrated camera, whose image points are in focal lengths."""
    points_m = np.column_stack([table_m, np.zeros(len(table_m))])
    solved, rotation, translation = cv2.solvePnP(points_m, rays, np.eye(3), np.zeros(4))
    if not solved:
        raise Lost("the corner markers fit no position of the camera")
    return np.asarray(-cv2.Rodrigues(rotation)[0].T @ translation, np.float64).ravel()


def camera_from_distance(homography: Floats, distance_m: float) -> Floats:
    """The position of an uncalibrated camera, from its distance to the origin, which tilt does not change.

    Image points are measured from the image's centre, which shows the point a of the table. Round it, depth
    grows by a fraction v for each metre along the table. With s the square of the range to a, the camera
    stands over a - s v, and distance² = |a|² + s (1 - 2 a·v). Unlike an estimate of the focal length, this
    still works when the camera looks straight down.
    """
    homography = homography / homography[2, 2]
    aim_m, perspective = homography[:2, 2], homography[2, :2]
    jacobian = homography[:2, :2] - np.outer(aim_m, perspective)
    depth_gradient = -np.linalg.solve(jacobian.T, perspective)
    range_squared = (distance_m**2 - aim_m @ aim_m) / (1 - 2 * aim_m @ depth_gradient)
    foot_m = aim_m - range_squared * depth_gradient
    if range_squared <= 0 or np.linalg.norm(foot_m) > distance_m * math.sin(math.radians(MAX_OBLIQUITY_DEG)):
        raise Lost(f"the camera is over {MAX_OBLIQUITY_DEG}° from vertical, or --camera-distance-m is wrong")
    return np.append(foot_m, math.sqrt(distance_m**2 - foot_m @ foot_m))


def remove_parallax(apparent_m: Floats, height_m: float, camera_m: Floats) -> Floats:
    """Slide a point of the table's plane along its line of sight, up to the height where it really is."""
    if camera_m[2] <= max(height_m, 0):
        raise Lost("the camera seems to be below the marker: check --marker-height-m and --corners-m")
    return np.asarray(apparent_m + (camera_m[:2] - apparent_m) * height_m / camera_m[2], np.float64)
