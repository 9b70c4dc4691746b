"""Single frames of random panels, varied far more widely than any one inspection would be."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from thermalens.imaging.geometry import Size, corners, size_of, warp
from thermalens.simulation.fields import log_uniform
from thermalens.simulation.honeycomb.panel import Detail, Panel, make_panel
from thermalens.simulation.honeycomb.shapes import any_direction, anywhere
from thermalens.simulation.honeycomb.surroundings import cut_edges, reflection
from thermalens.simulation.sensor import observe, random_sensor

FRAME_SIZE = (320, 240)
PANEL_SHAPE = (340, 420)
DRY_SHARE = 0.25
EDGE_SHARE = 0.4  # Of panels, those whose edge is in the picture.


def random_stills(
    rng: np.random.Generator, *, views: int, wetness: float = 1.0, crowding: float = 1.0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Views of one new panel: each its float32 (H, W) temperatures and its mask of wet cells.

    `wetness` multiplies the wet areas and `crowding` their look-alikes, so that a frame teaches more.
    """
    mm_per_px = log_uniform(0.45, 3.5, rng)
    typical_px = max(log_uniform(10, 46, rng), 7 / mm_per_px)
    count = 0 if rng.random() < DRY_SHARE / wetness else 1 + rng.poisson(wetness * min(50 / typical_px, 4))
    margin = complex(30, 30)
    inner = PANEL_SHAPE[0] - 60, PANEL_SHAPE[1] - 60
    areas = [(margin + anywhere(inner, rng), typical_px * log_uniform(0.55, 1.6, rng)) for _ in range(count)]
    beyond = cut_edges(PANEL_SHAPE, rng) if rng.random() < EDGE_SHARE else np.zeros(PANEL_SHAPE, np.float32)
    contrast_k = log_uniform(0.5, 12, rng)
    detail = _random_detail(rng)
    panel = make_panel(
        beyond, areas, rng, mm_per_px=mm_per_px, contrast_k=contrast_k, detail=detail, crowding=crowding
    )
    for _ in range(views):
        yield _photograph(panel, rng)


def look(panel: Panel, view: np.ndarray, reflected_k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What lies before the lens, and the mask of wet cells, given the homography from panel to frame."""
    size = size_of(reflected_k)
    scene_c, skin = (
        cv2.warpPerspective(field, view, size, borderMode=cv2.BORDER_REFLECT)
        for field in (panel.temperatures_c, panel.skin)
    )
    return scene_c + skin * reflected_k, warp(panel.water > 0, view, size)


def smear(scene_c: np.ndarray, motion_px: complex) -> np.ndarray:
    """Blur by the camera's motion while its bolometers settle."""
    reach = int(abs(motion_px) / 2) + 1
    trail = np.linspace(-0.5, 0.5, 16) * motion_px
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    np.add.at(
        kernel, (np.rint(trail.imag).astype(int) + reach, np.rint(trail.real).astype(int) + reach), 1 / 16
    )
    return cv2.filter2D(scene_c, -1, kernel)


def _random_detail(rng: np.random.Generator) -> Detail:
    """Some panels are plain, or a model would learn that whatever is smooth and even cannot be water."""
    plainness = rng.choice([0.0, 0.35, 0.8], p=[0.4, 0.3, 0.3])
    return Detail(*np.where(rng.random(5) < plainness, rng.uniform(-0.2, 0.3, 5).clip(0), 1).tolist())


def _photograph(panel: Panel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    reflected_k = np.zeros(FRAME_SIZE[::-1], np.float32)
    for _ in range(rng.poisson(0.5)):
        reflected_k += panel.contrast_k * rng.normal(0, 0.6) * reflection(reflected_k.shape, rng)
    scene_c, wet = look(panel, _random_view(size_of(panel.water), rng), reflected_k)
    if rng.random() < 0.25:
        scene_c = smear(scene_c, rng.uniform(2, 7) * any_direction(rng))
    sensor = random_sensor(rng)
    # Cooled cameras are quieter and sharper than the inspector's, and a fixed focus is often out.
    quiet = min(log_uniform(0.3, 1.6, rng), panel.contrast_k / (8 * sensor.noise_k))
    quiet *= 0.05 if rng.random() < 0.06 else 1
    sensor = replace(
        sensor,
        blur_px=sensor.blur_px * log_uniform(0.6, 1.5, rng),
        noise_k=quiet * sensor.noise_k,
        stripes_k=quiet * sensor.stripes_k * (rng.random() < 0.85),
        pattern_k=quiet * sensor.pattern_k,
        vignetting_k=sensor.vignetting_k * (rng.random() < 0.65),
    )
    return observe(scene_c, sensor, rng), wet


def _random_view(panel_size: Size, rng: np.random.Generator) -> np.ndarray:
    """A slightly oblique view that stays on the panel, turned half round or mirrored at random."""
    outer = corners(panel_size)
    slack = np.subtract(panel_size, FRAME_SIZE)
    seen = corners(FRAME_SIZE) + rng.uniform(0, slack) + rng.normal(0, 9, (4, 2))
    seen = np.roll(seen.clip(outer[0] + 1, outer[2] - 1), rng.choice([0, 2]), axis=0)
    seen = seen[[1, 0, 3, 2]] if rng.random() < 0.5 else seen
    return cv2.getPerspectiveTransform(seen.astype(np.float32), corners(FRAME_SIZE).astype(np.float32))
