"""Finding the markers in an image."""

from collections import Counter

import cv2
import numpy as np

from .common import Floats, Image

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
CELLS = 6  # along a side: four of code, and the black border

FLOATER_ID = 0
CORNER_SIGNS = {1: (1, 1), 2: (-1, 1), 3: (-1, -1), 4: (1, -1)}  # of x and y, by marker id


class Detector:
    def __init__(self) -> None:
        parameters = cv2.aruco.DetectorParameters()
        parameters.errorCorrectionRate = 0.0  # a damaged marker's outline cannot be trusted either
        parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 23  # one pass, not three
        parameters.adaptiveThreshConstant = 12  # above a webcam's noise, whose specks take time to trace
        self._detector = cv2.aruco.ArucoDetector(DICTIONARY, parameters)

    def find(self, image: Image) -> dict[int, Floats]:
        """Each marker's corners in pixels, clockwise from its top left. An id seen twice is left out."""
        outlines, ids, _ = self._detector.detectMarkers(image)
        found = [] if ids is None else [int(marker_id) for marker_id in ids.ravel()]
        counts = Counter(found)
        return {
            marker_id: _refine(image, np.asarray(outline, np.float64).reshape(4, 2))
            for marker_id, outline in zip(found, outlines, strict=True)
            if counts[marker_id] == 1 and (marker_id == FLOATER_ID or marker_id in CORNER_SIGNS)
        }


def _refine(image: Image, corners: Floats) -> Floats:
    """Intersect lines fitted to whole edges. Blur rounds the corners themselves, but not the edges."""
    for _ in range(2):  # the first pass centres the second's samples on the edge
        lines = np.array([_fit_edge(image, corners[index], corners[(index + 1) % 4]) for index in range(4)])
        crossings = np.cross(np.roll(lines, 1, axis=0), lines)
        corners = crossings[:, :2] / crossings[:, 2:]
    return corners


def _fit_edge(image: Image, start: Floats, end: Floats) -> Floats:
    """The line a x + b y + c = 0 where the black border turns into white paper."""
    side = end - start
    outward = np.array([side[1], -side[0]])
    along = np.linspace(0.15, 0.85, 24)
    across = np.linspace(-0.6, 0.6, 25) / CELLS
    samples = (start + along[:, None, None] * side + across[None, :, None] * outward).astype(np.float32)
    profiles = cv2.remap(
        image, samples[..., 0], samples[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    rises = np.diff(profiles.astype(np.float64), axis=1).clip(min=0) ** 2 + 1e-9
    offsets = rises @ ((across[1:] + across[:-1]) / 2) / rises.sum(axis=1)
    slope, offset = np.polyfit(along, offsets, 1)
    line = np.cross([*(start + offset * outward), 1], [*(end + (offset + slope) * outward), 1])
    return np.asarray(line, np.float64)
