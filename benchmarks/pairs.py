"""Simulated thermal and visible pairs with a known alignment, most of them made to mislead."""

from collections.abc import Callable

import cv2
import numpy as np

from thermalens.imaging.geometry import Size, corners, transform, translation
from thermalens.imaging.motion import centred, enlargement
from thermalens.simulation.fields import blob, fractal_noise
from thermalens.simulation.sensor import observe, random_sensor

PHOTO = (800, 600)
Scene = Callable[[np.random.Generator], np.ndarray]  # A map of material numbers on the photo's grid.


def bare(rng: np.random.Generator) -> np.ndarray:
    return np.zeros(PHOTO[::-1], np.uint8)


def road(rng: np.random.Generator) -> np.ndarray:
    """Verges and unbroken lines, in any direction."""
    across, _ = _axes(rng)
    edges = np.array([-130, -118, -112, -3, 3, 112, 118, 130]) * rng.uniform(0.6, 1.2) + rng.uniform(-30, 30)
    return np.array([1, 0, 2, 0, 2, 0, 2, 0, 1], np.uint8)[np.digitize(across, edges)]


def corner(rng: np.random.Generator) -> np.ndarray:
    """Two edges that meet: any scale about their meeting point fits."""
    across, along = _axes(rng)
    return ((across > rng.uniform(-60, 60)) & (along > rng.uniform(-60, 60))).astype(np.uint8)


def tiles(rng: np.random.Generator) -> np.ndarray:
    """An endless grid, seen a little aslant."""
    across, along = _axes(rng)
    depth = 1 + along * rng.uniform(0, 4e-4)
    period = rng.uniform(18, 80)
    return ((across / depth % period < period / 5) | (along / depth % (1.5 * period) < period / 5)).astype(
        np.uint8
    )


def patched_road(rng: np.random.Generator) -> np.ndarray:
    """A road with a few patches, which fix the shift along it."""
    return _with_patches(road(rng), 5, rng)


def yard(rng: np.random.Generator) -> np.ndarray:
    """Many patches of many materials."""
    return _with_patches(bare(rng), 150, rng)


def make_pair(
    scene: Scene, truth: np.ndarray, size: Size, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(values, visible) of a scene. The bands share the materials' outlines, and no texture or brightness."""
    materials = scene(rng)
    shape = materials.shape
    greys, degrees = rng.permutation(np.linspace(50, 210, 6)), rng.permutation(np.linspace(20, 26, 6))
    grey = cv2.GaussianBlur(greys[materials] + 9 * fractal_noise(shape, 24, rng, roughness=0.9), (0, 0), 0.7)
    scene_c = cv2.GaussianBlur(
        degrees[materials] + 0.3 * fractal_noise(shape, 64, rng), (0, 0), 0.45 * enlargement(truth)
    )
    seen_c = cv2.warpPerspective(scene_c, np.linalg.inv(truth), size, borderMode=cv2.BORDER_REPLICATE)
    visible = cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return observe(seen_c, random_sensor(rng), rng), visible


def random_rig(size: Size, span: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A true homography for a thermal frame `span` photos wide, and the guess that fields of view give."""
    scale = span * PHOTO[0] / size[0]
    shift = rng.uniform(-0.05, 0.05, 2) * span * PHOTO[0]
    truth = translation(*shift) @ centred(size, PHOTO, scale * rng.uniform(0.94, 1.06), rng.uniform(-2, 2))
    return truth, centred(size, PHOTO, scale)


def random_warp(size: Size, rng: np.random.Generator, *, bend: float = 0.0) -> np.ndarray:
    """Scale 0.75 to 1.3, a turn up to 5 degrees, a shift up to 10 %, each corner moved by up to `bend`."""
    similarity = translation(*rng.uniform(-0.1, 0.1, 2) * size) @ centred(
        size, size, rng.uniform(0.75, 1.3), rng.uniform(-5, 5)
    )
    moved = transform(similarity, corners(size)) + rng.uniform(-bend, bend, (4, 2)) * size
    return cv2.getPerspectiveTransform(corners(size).astype(np.float32), moved.astype(np.float32))


def error_px(found: np.ndarray, truth: np.ndarray, size: Size, target: Size) -> float:
    """The mean miss, in the target's pixels, over the points of a 10x10 grid that fall inside the target."""
    grid = np.mgrid[0 : size[0] - 1 : 10j, 0 : size[1] - 1 : 10j].reshape(2, -1).T
    true = transform(truth, grid)
    inside = ((true >= 0) & (true < target)).all(axis=1)
    return float(np.hypot(*(transform(found, grid) - true)[inside].T).mean())


def _axes(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.ogrid[-PHOTO[1] // 2 : PHOTO[1] // 2, -PHOTO[0] // 2 : PHOTO[0] // 2]
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def _with_patches(materials: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    for _ in range(count):
        ring = blob(tuple(rng.uniform(0.1, 0.9, 2) * PHOTO), rng.uniform(8, 35), rng, stretch=4)
        cv2.fillPoly(materials, [ring.round().astype(np.int32)], int(rng.integers(3, 6)))
    return materials
