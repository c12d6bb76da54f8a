"""A camera's focal length and distortion: measuring them, and OpenCV's file for them."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from .common import BadInput, Floats, Image

CHESSBOARD_SQUARES = (7, 10)
MIN_VIEWS = 10
MAX_VIEWS = 30
MAX_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class Lens:
    matrix: Floats
    distortion: Floats
    size_px: tuple[int, int]

    def rays(self, pixels: Floats, size_px: tuple[int, int]) -> Floats:
        """Undistorted points, in focal lengths from the optical axis."""
        if size_px != self.size_px:
            sizes = "{}x{} images, but these are {}x{}".format(*self.size_px, *size_px)
            raise BadInput(f"--lens was calibrated on {sizes}: calibrate at the size that you track at")
        rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), self.matrix, self.distortion)
        return np.asarray(rays, np.float64).reshape(-1, 2)

    def to_yaml(self) -> str:
        storage = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        storage.write("image_width", self.size_px[0])
        storage.write("image_height", self.size_px[1])
        storage.write("camera_matrix", self.matrix)
        storage.write("distortion_coefficients", self.distortion.reshape(1, -1))
        return storage.releaseAndGetString()


def read_lens(path: Path) -> Lens:
    def refuse(problem: str) -> BadInput:
        return BadInput(f"{path}: {problem}; make the file with `tiptilt-tracker lens`")

    with path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise refuse("too large for a lens calibration")
    encoding = "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = "\n".join(raw.decode(encoding, "replace").strip().splitlines()) + "\n"
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        matrix = np.asarray(storage.getNode("camera_matrix").mat(), np.float64)
        distortion = np.asarray(storage.getNode("distortion_coefficients").mat(), np.float64).ravel()
        width, height = storage.getNode("image_width"), storage.getNode("image_height")
    except (cv2.error, SystemError) as error:
        raise refuse("not an OpenCV calibration file") from error

    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise refuse("camera_matrix must be 3 by 3 and finite, with positive focal lengths")
    if len(distortion) not in (4, 5, 8, 12, 14) or not np.isfinite(distortion).all():
        raise refuse("distortion_coefficients must be 4, 5, 8, 12 or 14 finite numbers")
    if not (width.isInt() and height.isInt()):
        raise refuse("image_width and image_height must be whole numbers")
    return Lens(matrix, distortion, (int(width.real()), int(height.real())))


def calibrate(images: Iterable[Image]) -> tuple[Lens, float]:
    """A lens from views of the chessboard, and the fit's RMS error in pixels."""
    inner = (CHESSBOARD_SQUARES[0] - 1, CHESSBOARD_SQUARES[1] - 1)
    views: list[Floats] = []
    size_px = (0, 0)
    for image in images:
        size_px = (image.shape[1], image.shape[0])
        found, corners = cv2.findChessboardCornersSB(image, inner)
        if found and all(_differ(np.asarray(corners, np.float64), view, size_px[0]) for view in views):
            views.append(np.asarray(corners, np.float64))
        if len(views) == MAX_VIEWS:
            break
    if len(views) < MIN_VIEWS:
        raise BadInput(
            f"found {len(views)} different views of the chessboard, and {MIN_VIEWS} are needed: "
            "move and tilt it slowly across the whole image"
        )

    board = np.array([(x, y, 0) for y in range(inner[1]) for x in range(inner[0])], np.float32)
    error_px, matrix, distortion, _, _ = cv2.calibrateCamera(
        [board] * len(views),
        [view.astype(np.float32) for view in views],
        size_px,
        np.eye(3),
        np.zeros(5),
        flags=cv2.CALIB_FIX_K3,  # a few hand-held views cannot pin it down, and it runs wild at the edges
    )
    return Lens(np.asarray(matrix, np.float64), np.asarray(distortion, np.float64), size_px), error_px


def _differ(view: Floats, other: Floats, width_px: int) -> bool:
    return bool(np.abs(view - other).max() > width_px / 12)
