"""Pages to print, as SVG in millimetres."""

import cv2
import numpy as np

from .common import Image
from .lens import CHESSBOARD_SQUARES
from .markers import CELLS, CORNER_SIGNS, DICTIONARY, FLOATER_ID

CAPTION_MM = 8
CHESSBOARD_SQUARE_MM = 20


def markers_page(side_mm: float) -> str:
    """The five markers, each in the white border that it needs. Up to 50 mm, they fit A4 and Letter."""
    cell_mm = side_mm / CELLS
    tile_mm = side_mm + 2 * cell_mm
    pitch_mm = tile_mm + CAPTION_MM
    captions = {FLOATER_ID: "floater, +x to the right"}
    captions |= {
        key: f"corner at {'+' if x > 0 else '-'}x, {'+' if y > 0 else '-'}y"
        for key, (x, y) in CORNER_SIGNS.items()
    }
    tiles = []
    for index, (marker_id, caption) in enumerate(captions.items()):
        left_mm, top_mm = index % 2 * pitch_mm + CAPTION_MM, index // 2 * pitch_mm + CAPTION_MM
        cells = np.asarray(cv2.aruco.generateImageMarker(DICTIONARY, marker_id, CELLS), np.uint8)
        tiles.append(
            f'<g transform="translate({left_mm:g} {top_mm:g})">'
            f'<text y="-2" font-family="sans-serif" font-size="3">{marker_id}: {caption}</text>'
            f'<rect width="{tile_mm:g}" height="{tile_mm:g}" fill="none" stroke="#ccc" stroke-width="0.1"/>'
            f"{_black_cells(cells, cell_mm)}</g>"
        )
    return _page(2 * pitch_mm + CAPTION_MM, 3 * pitch_mm + CAPTION_MM, "\n".join(tiles))


def chessboard_page() -> str:
    columns, rows = CHESSBOARD_SQUARES
    cells = (np.indices((rows, columns)).sum(axis=0) % 2).astype(np.uint8)
    side_mm = CHESSBOARD_SQUARE_MM
    return _page((columns + 2) * side_mm, (rows + 2) * side_mm, _black_cells(cells, side_mm))


def _black_cells(cells: Image, cell_mm: float) -> str:
    """One path, so that no hairlines show between cells. It starts one cell in."""
    squares = "".join(f"M{column + 1} {row + 1}h1v1h-1z" for row, column in np.argwhere(cells == 0))
    return f'<path transform="scale({cell_mm:g})" d="{squares}"/>'


def _page(width_mm: float, height_mm: float, contents: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width_mm:g}mm" height="{height_mm:g}mm" '
        f'viewBox="0 0 {width_mm:g} {height_mm:g}">\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{contents}\n</svg>\n'
    )
