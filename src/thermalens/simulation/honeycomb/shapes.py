"""Random places and outlines, and painting them with soft edges."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

SUBPIXEL_BITS = 4


def anywhere(shape: tuple[int, ...], rng: np.random.Generator) -> complex:
    """A point of an (H, W) picture. Points are complex numbers, x + iy, so that to turn is to multiply."""
    return complex(rng.uniform(0, shape[1]), rng.uniform(0, shape[0]))


def any_direction(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def disc(centre: ArrayLike, radius: float) -> np.ndarray:
    """A ring round each centre."""
    return np.asarray(centre)[..., None] + radius * np.exp(2j * np.pi * np.arange(32) / 32)


def box(centre: complex, length: float, width: float, along: complex, *, rounding: float = 0.0) -> np.ndarray:
    """A rectangle whose corners have a radius of `rounding` times half of its shorter side."""
    radius = rounding * min(length, width) / 2
    arcs = np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
    ring = np.sign(arcs.real) * (length / 2 - radius) + 1j * np.sign(arcs.imag) * (width / 2 - radius)
    return centre + along * (ring + radius * arcs)


def band(centre: complex, length: float, width: float, along: complex, *, bend: float = 0.0) -> np.ndarray:
    """A strip whose ends are `bend` times its length to one side."""
    run = np.linspace(-0.5, 0.5, 24)
    spine = length * (run + 4j * bend * run**2)
    return centre + along * np.concatenate([spine + 0.5j * width, spine[::-1] - 0.5j * width])


def paint(field: np.ndarray, rings: ArrayLike, amount: float, *, replace: bool = False) -> None:
    """Add `amount` to `field` inside one ring or several of equal length, or set it to that, in place."""
    points = np.atleast_2d(np.asarray(rings, complex))[..., None].view(float)
    points = points[((points.max(axis=1) > 0) & (points.min(axis=1) < field.shape[::-1])).all(axis=1)]
    if not len(points):
        return
    left, top = np.maximum(points.min(axis=(0, 1)) - 2, 0).astype(int)
    right, bottom = (points.max(axis=(0, 1)) + 3).astype(int)
    window = field[top:bottom, left:right]
    cover = np.zeros(window.shape, np.uint8)
    for ring in np.rint((points - (left, top)) * 2**SUBPIXEL_BITS).astype(np.int32):
        cv2.fillPoly(cover, [ring], 255, cv2.LINE_AA, SUBPIXEL_BITS)
    window += cover * np.float32(1 / 255) * (float(amount) - window if replace else float(amount))
