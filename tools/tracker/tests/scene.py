"""Renders the bench by casting rays through a pinhole. It shares no geometry with the tracker or OpenCV."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

WIDTH, HEIGHT = 1280, 720
CORNERS_M = (0.70, 0.47)
MARKER_HEIGHT_M = 0.05
SIDE_M = 0.045
BLACK, GRANITE, WHITE = 30, 95, 215

# Markers 0 to 4 of ArUco's 4x4 dictionary, by rows from the top, with 1 for white.
CODES = [0xB532, 0x0F9A, 0x332D, 0x9946, 0x549E]


def rotation(axis, angle_rad):
    matrix = np.eye(3)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix[i, i] = matrix[j, j] = np.cos(angle_rad)
    matrix[j, i], matrix[i, j] = np.sin(angle_rad), -np.sin(angle_rad)
    return matrix


@dataclass(frozen=True)
class Camera:
    position_m: tuple
    focal_px: float = 1000.0
    spin_rad: float = 0.05
    k1: float = 0.0
    aim_m: tuple = (0.01, -0.02, 0.0)

    def axes(self):
        """Rows: the image's right, its down, and forward."""
        forward = np.subtract(self.aim_m, self.position_m)
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, [0, 1, 0])
        right /= np.linalg.norm(right)
        return rotation(2, self.spin_rad) @ np.array([right, np.cross(forward, right), forward])

    def rays(self, u, v):
        seen = np.stack([u - (WIDTH - 1) / 2, v - (HEIGHT - 1) / 2], axis=-1) / self.focal_px
        true = seen
        for _ in range(12 if self.k1 else 0):
            true = seen / (1 + self.k1 * (true**2).sum(axis=-1, keepdims=True))
        return np.concatenate([true, np.ones_like(true[..., :1])], axis=-1) @ self.axes()

    def pixels(self, points_m):
        local = (points_m - self.position_m) @ self.axes().T
        true = local[:, :2] / local[:, 2:]
        seen = true * (1 + self.k1 * (true**2).sum(axis=1, keepdims=True))
        return seen * self.focal_px + [(WIDTH - 1) / 2, (HEIGHT - 1) / 2]


OVERHEAD = Camera((0.01, -0.02, 1.0))
OBLIQUE = Camera((0.2, -0.4, 1.0))
WIDE_ANGLE = Camera((-0.1, -0.25, 0.75), focal_px=800.0, k1=-0.2)


@dataclass(frozen=True)
class Card:
    """A flat grid of square cells, centred on its position."""

    cells: np.ndarray
    cell_m: float
    position_m: np.ndarray
    axes: np.ndarray  # columns: its right, its up and its normal

    def turned(self, matrix):
        return replace(self, position_m=matrix @ self.position_m, axes=matrix @ self.axes)


def marker(marker_id, x_m, y_m, z_m=0.0, yaw_rad=0.0):
    bits = np.array([int(bit) for bit in f"{CODES[marker_id]:016b}"]).reshape(4, 4)
    cells = np.where(np.pad(np.pad(bits, 1), 1, constant_values=1), WHITE, BLACK)
    return Card(cells, SIDE_M / 6, np.array([x_m, y_m, z_m]), rotation(2, yaw_rad))


def floater(x_m, y_m, yaw_rad=0.0):
    return marker(0, x_m, y_m, MARKER_HEIGHT_M, yaw_rad)


def corners(ids=(1, 2, 3, 4)):
    """Stuck on at any angle. None leaves one out."""
    x_m, y_m = CORNERS_M[0] / 2, CORNERS_M[1] / 2
    places = [(x_m, y_m, 0, 0.0), (-x_m, y_m, 0, 0.3), (-x_m, -y_m, 0, 1.6), (x_m, -y_m, 0, -2.0)]
    return [marker(key, *place) for key, place in zip(ids, places, strict=True) if key is not None]


def cover(x_m, y_m, side_m=0.08, shade=150):
    return Card(np.array([[shade]]), side_m, np.array([x_m, y_m, MARKER_HEIGHT_M + 0.001]), np.eye(3))


def tilted(cards, roll_deg, pitch_deg):
    matrix = rotation(1, np.radians(pitch_deg)) @ rotation(0, np.radians(roll_deg))
    return [card.turned(matrix) for card in cards]


def render(camera, cards, seed=0, blur_px=1.2, noise=5.0):
    """Later cards cover earlier ones. The light falls off by a third from right to left."""
    image = _granite().copy()
    for card in cards:
        _draw(image, camera, card)
    image = cv2.GaussianBlur(image * np.linspace(0.67, 1, WIDTH), (0, 0), blur_px)
    return (image + np.random.default_rng(seed).normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)


@cache
def _granite():
    return GRANITE + np.kron(
        np.random.default_rng(0).normal(0, 8, (HEIGHT // 4, WIDTH // 4)), np.ones((4, 4))
    )


def _draw(image, camera, card, samples=3):
    rows, columns = card.cells.shape
    outline = np.array([(x * columns, y * rows, 0) for x in (-1, 0, 1) for y in (-1, 0, 1)]) * card.cell_m / 2
    box = camera.pixels(outline @ card.axes.T + card.position_m)
    left, top = (box.min(axis=0) - 3).clip(0, (WIDTH, HEIGHT)).astype(int)
    right, bottom = (box.max(axis=0) + 4).clip(0, (WIDTH, HEIGHT)).astype(int)
    v, u = (
        np.mgrid[top * samples : bottom * samples, left * samples : right * samples] + 0.5
    ) / samples - 0.5

    rays = camera.rays(u, v) @ card.axes
    eye = (camera.position_m - card.position_m) @ card.axes
    hits = (eye - rays * eye[2] / rays[..., 2:]) / card.cell_m
    row, column = np.floor([rows / 2 - hits[..., 1], columns / 2 + hits[..., 0]]).astype(int)
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    behind = np.kron(image[top:bottom, left:right], np.ones((samples, samples)))
    fine = np.where(inside, card.cells[row % rows, column % columns], behind)
    image[top:bottom, left:right] = fine.reshape(bottom - top, samples, right - left, samples).mean(
        axis=(1, 3)
    )
