"""The honeycomb core, and the water that fills its cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.simulation.fields import blob, log_uniform, smooth_noise
from thermalens.simulation.honeycomb.shapes import any_direction, paint

ROW_PITCH = 3**0.5  # Between every second row of cells, in cell widths.


@dataclass(frozen=True, eq=False)
class Core:
    """For each pixel, the centre of its hexagonal cell."""

    cell_px: float  # Across flats.
    centre_x: np.ndarray
    centre_y: np.ndarray
    wall: np.ndarray  # 0 at the centre of a cell, 1 in its corners.

    def by_cell(self, field: np.ndarray) -> np.ndarray:
        """Give each whole cell the value that `field` has at its centre."""
        return cv2.remap(
            field, self.centre_x, self.centre_y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )


def lay_core(shape: tuple[int, int], cell_px: float, along: complex) -> Core:
    """A hexagonal lattice is two rectangular ones, and a pixel belongs to the nearer of their two centres."""
    y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    cos, sin = along.real, along.imag
    u, v = (x * cos + y * sin) / cell_px, (y * cos - x * sin) / (cell_px * ROW_PITCH)
    du, dv = u - np.rint(u), v - np.rint(v)
    other = np.abs(du) + 3 * np.abs(dv) > 1
    du = (du - np.copysign(np.float32(0.5), du) * other) * cell_px
    dv = (dv - np.copysign(np.float32(0.5), dv) * other) * (cell_px * ROW_PITCH)
    wall = (du * du + dv * dv) * (3 / cell_px**2)
    return Core(cell_px, x - (du * cos - dv * sin), y - (du * sin + dv * cos), wall)


def flood(
    core: Core, areas: list[tuple[complex, float]], rng: np.random.Generator, *, raggedness: float = 1.0
) -> np.ndarray:
    """Label (H, W) the wet cells of each area, given by its centre and its radius in pixels, from 1."""
    labels = np.zeros(core.wall.shape, np.uint8)
    for label, (centre, radius) in enumerate(areas, 1):
        reach = int(3 * radius + 2 * core.cell_px)
        left, top = max(int(centre.real) - reach, 0), max(int(centre.imag) - reach, 0)
        window = labels[top : int(centre.imag) + reach, left : int(centre.real) + reach]
        middle = centre - complex(left, top)
        window[_wet_shape(window.shape, middle, radius, core.cell_px, raggedness, rng)] = label
    return (core.by_cell(labels) if raggedness else labels).astype(np.int32)


def _wet_shape(
    shape: tuple[int, int],
    centre: complex,
    radius: float,
    cell_px: float,
    raggedness: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """An outline made ragged: noise decides near its edge, which also leaves stray cells and dry holes."""
    inside = np.zeros(shape, np.float32)
    paint(inside, _outlines(centre, radius, rng), 1.0)
    fringe_px = min(max(cell_px, radius * rng.uniform(0.05, 0.35)), 0.6 * radius)
    inside = cv2.blur(inside, (2 * int(fringe_px) + 1,) * 2)
    lumps = rng.uniform(0, 0.22) * smooth_noise(shape, max(radius * rng.uniform(0.3, 0.9), 2), rng)
    strays = rng.choice([0.03, 0.1, 0.18]) * rng.standard_normal(shape, np.float32)
    return (inside > 0.02) & (inside + raggedness * (lumps + strays) > 0.5)


def _outlines(centre: complex, radius: float, rng: np.random.Generator) -> list[np.ndarray]:
    """Water pools, runs along an edge or a rib, or creeps from one pool to the next."""
    manner = rng.random()
    if manner < 0.25:
        stretch, turn = log_uniform(1, 2.2, rng), np.linspace(0, 2 * np.pi, 48)
        bow = rng.normal(0, 0.4) * (manner < 0.1) * np.cos(turn) ** 2
        oval = stretch * np.cos(turn) + 1j * (np.sin(turn) / stretch + bow)
        return [centre + any_direction(rng) * radius * oval]
    pools = 1 if manner < 0.6 else int(rng.integers(2, 7))
    pool_px = radius / pools**0.35
    path = np.cumsum([pool_px * rng.uniform(0.7, 1.3) * any_direction(rng) for _ in range(pools)])
    rings = [blob((0, 0), pool_px * rng.uniform(0.75, 1.15), rng, stretch=2.5) @ (1, 1j) for _ in path]
    return [centre + step + ring for step, ring in zip(path - path.mean(), rings, strict=True)]
