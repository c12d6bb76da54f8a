"""From an image to the floater's pose on the table."""

import math
from dataclasses import dataclass

import numpy as np

from . import geometry
from .common import BadInput, Floats, Image, Lost
from .lens import Lens
from .markers import CORNER_SIGNS, FLOATER_ID, Detector

# Covering one edge of a 45 mm marker by this fraction moves its centre by 0.8 mm.
SQUARENESS_TOLERANCE = 0.035
LEARNING_FRAMES = 30


@dataclass(frozen=True)
class Pose:
    x_m: float
    y_m: float
    yaw_rad: float


@dataclass(frozen=True)
class Setup:
    corners_m: tuple[float, float]  # between the corner markers' centres, along x and y
    marker_height_m: float  # above the corner markers
    camera_distance_m: float | None = None  # from the middle of the corner markers
    lens: Lens | None = None

    def __post_init__(self) -> None:
        if self.marker_height_m != 0 and self.camera_distance_m is None and self.lens is None:
            raise BadInput("a raised marker is seen in the wrong place: give --camera-distance-m or --lens")
        if self.camera_distance_m is not None and self.camera_distance_m <= self.marker_height_m:
            raise BadInput("--camera-distance-m must be more than --marker-height-m; both are in metres")


class Tracker:
    """Finds the table anew in each frame, because the table tilts and the camera may be knocked."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._detector = Detector()
        self._centres_m = np.array(list(CORNER_SIGNS.values())) * setup.corners_m / 2
        self._outlines_m = {marker_id: np.zeros((4, 2)) for marker_id in CORNER_SIGNS}
        self._frames_learnt = 0

    def locate(self, image: Image) -> Pose:
        """The pose in a grey image. Raises Lost when there is none."""
        markers = {key: self._straighten(pixels, image) for key, pixels in self._detector.find(image).items()}
        image_points, table_m = self._match_table(markers)
        if FLOATER_ID not in markers:
            raise Lost(f"the floater's marker, {FLOATER_ID}, is hidden or appears twice")

        homography = geometry.fit_homography(image_points, table_m)
        outline_m = geometry.project(homography, markers[FLOATER_ID])
        if not geometry.is_square(outline_m, SQUARENESS_TOLERANCE):
            raise Lost(
                "the floater's marker is not square: it is partly covered, --corners-m is wrong, "
                "or the lens distorts and needs --lens"
            )

        position_m = outline_m.mean(axis=0)
        if self._setup.lens is not None:
            camera_m = geometry.camera_from_rays(image_points, table_m)
            position_m = geometry.remove_parallax(position_m, self._setup.marker_height_m, camera_m)
        elif self._setup.camera_distance_m is not None:
            camera_m = geometry.camera_from_distance(homography, self._setup.camera_distance_m)
            position_m = geometry.remove_parallax(position_m, self._setup.marker_height_m, camera_m)
        return Pose(float(position_m[0]), float(position_m[1]), _yaw_rad(outline_m))

    def _straighten(self, pixels: Floats, image: Image) -> Floats:
        height, width = image.shape
        if self._setup.lens is not None:
            return self._setup.lens.rays(pixels, (width, height))
        return np.asarray((pixels - np.array([width - 1, height - 1]) / 2) / width, np.float64)

    def _match_table(self, markers: dict[int, Floats]) -> tuple[Floats, Floats]:
        """Points of the image, and where they are on the table."""
        seen = [marker_id for marker_id in CORNER_SIGNS if marker_id in markers]
        if len(seen) == 4:
            centres = np.array([geometry.centre(markers[marker_id]) for marker_id in seen])
            if not geometry.is_clockwise(centres[::-1]):
                raise Lost("the corner markers must go 1, 2, 3, 4 anticlockwise, seen from above")
            self._learn_outlines(markers, geometry.fit_homography(centres, self._centres_m))
            return centres, self._centres_m
        if len(seen) == 3 and self._frames_learnt:
            return np.vstack([markers[key] for key in seen]), np.vstack(
                [self._outlines_m[key] for key in seen]
            )
        missing = ", ".join(str(marker_id) for marker_id in CORNER_SIGNS if marker_id not in seen)
        raise Lost(f"corner markers hidden or appearing twice: {missing}")

    def _learn_outlines(self, markers: dict[int, Floats], homography: Floats) -> None:
        """Only the centres were measured by hand. With the outlines known too, three markers are enough."""
        self._frames_learnt = min(self._frames_learnt + 1, LEARNING_FRAMES)
        for marker_id, outline_m in self._outlines_m.items():
            outline_m += (geometry.project(homography, markers[marker_id]) - outline_m) / self._frames_learnt


def _yaw_rad(outline_m: Floats) -> float:
    top_left, top_right, bottom_right, bottom_left = outline_m
    right = top_right + bottom_right - top_left - bottom_left
    up = top_left + top_right - bottom_left - bottom_right
    return math.atan2(right[1] - up[0], right[0] + up[1])
