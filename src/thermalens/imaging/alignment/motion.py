"""Small motions of a picture, in eight terms: shift (2), scale, turn, stretch, shear and perspective (2).

The terms act on coordinates that are centred on the picture and reach 1 at the ends of its long side, so all
eight move it by similar amounts.
"""

import numpy as np

from thermalens.imaging.geometry import Size


def normalising(size: Size) -> np.ndarray:
    """The homography from those coordinates to pixels."""
    half_px = max(size) / 2
    return np.array([[half_px, 0, (size[0] - 1) / 2], [0, half_px, (size[1] - 1) / 2], [0, 0, 1]])


def motion(terms: np.ndarray) -> np.ndarray:
    """The homography of eight terms, in those coordinates."""
    x, y, scale, turn, stretch, shear, tilt_x, tilt_y = terms
    return np.array(
        [[1 + scale + stretch, shear - turn, x], [shear + turn, 1 + scale - stretch, y], [tilt_x, tilt_y, 1]]
    )


def flow(x_px: np.ndarray, y_px: np.ndarray, size: Size) -> np.ndarray:
    """How far a unit of each term moves each of N points, in pixels along x and y: float32 (2, N, 8)."""
    half_px = max(size) / 2
    x, y = (x_px - (size[0] - 1) / 2) / half_px, (y_px - (size[1] - 1) / 2) / half_px
    one, zero = np.ones_like(x), np.zeros_like(x)
    moves = [[one, zero, x, -y, x, y, -x * x, -x * y], [zero, one, y, x, -y, x, -x * y, -y * y]]
    return half_px * np.array(moves, np.float32).transpose(0, 2, 1)
