"""Scenes as layers of paint and heat, in metres, so that no flight is too long to hold in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.imaging.geometry import Size, transform, translation
from thermalens.simulation.fields import fractal_noise, smooth_noise

Colour = tuple[float, float, float]
_TILE_PX = 768
_FINE = 16  # Outlines are drawn to a sixteenth of a pixel.


@dataclass(frozen=True, eq=False)
class Material:
    """A tile of colour and temperature, mirrored to cover the plane."""

    rgb: np.ndarray
    celsius: np.ndarray
    pixel_m: float


@dataclass(frozen=True, eq=False)
class Layer:
    """A shape that lays down a material, or else tints and warms what is there already."""

    ring: np.ndarray  # (N, 2) metres.
    material: Material | None = None
    tint: Colour = (1.0, 1.0, 1.0)
    warming_k: float = 0.0
    edge_m: float = 0.0  # How soft the edge is in the photo.
    heat_edge_m: float = 0.02  # The same in the thermogram.
    behind_m: float = 0.0  # How far beyond the surface it lies, which gives it parallax.
    frame: int | None = None  # What moves is in one frame only.


def material(
    colour: Colour,
    celsius: float,
    rng: np.random.Generator,
    *,
    mottle: float,
    grain: float,
    spread_k: float,
    pixel_m: float,
) -> Material:
    """Blotches and grain as shares of the brightness. Darker parts are warmer, but not all warmth shows."""
    shape = _TILE_PX, _TILE_PX
    blotches = fractal_noise(shape, 70, rng, roughness=0.8)
    shade = np.exp(mottle * blotches + grain * smooth_noise(shape, 1.5, rng))
    hue = np.exp(0.25 * mottle * smooth_noise(shape, 25, rng))
    rgb = cv2.merge([shade * hue * colour[0], shade * colour[1], shade / hue * colour[2]])
    warmth = 0.6 * fractal_noise(shape, 130, rng) - 0.8 * blotches
    return Material(cv2.convertScaleAbs(rgb), celsius + spread_k * warmth, pixel_m)


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def paint(layers: Sequence[Layer], projection: np.ndarray, size: Size, *, thermal: bool) -> np.ndarray:
    """The temperatures, or the uint8 RGB, seen through a 3x4 `projection` of (x, y, behind, 1)."""
    picture = np.zeros(size[::-1], np.float32) if thermal else np.zeros((size[1], size[0], 3), np.uint8)
    for layer in layers:
        if layer.material or (layer.warming_k if thermal else layer.tint != (1, 1, 1)):
            _paint_layer(picture, layer, homography_at(projection, layer.behind_m), thermal)
    return picture


def homography_at(projection: np.ndarray, behind_m: float = 0.0) -> np.ndarray:
    return np.column_stack([projection[:, :2], projection[:, 2:] @ [behind_m, 1]])


def _paint_layer(picture: np.ndarray, layer: Layer, homography: np.ndarray, thermal: bool) -> None:
    ring = _in_view(layer.ring, homography, picture.shape)
    if ring is None:
        return
    pixels_per_m = np.linalg.norm(homography[:2, 0]) / abs(homography[2] @ [*ring.mean(axis=0), 1])
    edge_px = (layer.heat_edge_m if thermal else layer.edge_m) * pixels_per_m
    points = transform(homography, ring)
    left, top = np.maximum(points.min(axis=0) - 3 * edge_px - 2, 0).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + 3 * edge_px + 2, 0).astype(int)
    crop = picture[top:bottom, left:right]
    if not crop.size:
        return
    cover = _cover(points - (left, top), crop.shape[:2], edge_px)
    if layer.material:
        tile = layer.material.celsius if thermal else layer.material.rgb
        to_metres = np.diag([layer.material.pixel_m] * 2 + [1]) @ translation(-_TILE_PX / 2, -_TILE_PX / 2)
        to_crop = translation(-left, -top) @ homography @ to_metres
        coat = cv2.warpPerspective(tile, to_crop, cover.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    else:
        coat = crop + np.float32(layer.warming_k) if thermal else cv2.transform(crop, np.diag(layer.tint))
    crop[:] = cv2.blendLinear(coat, crop, cover, 1 - cover)


def _in_view(ring: np.ndarray, homography: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """A ring pulled in to the neighbourhood of the frame, so that none of it lies behind the camera."""
    seen = transform(np.linalg.inv(homography), box(-0.2, -0.2, 1.2, 1.2) * shape[1::-1])
    low, high = seen.min(axis=0), seen.max(axis=0)
    return None if (ring.max(axis=0) < low).any() or (ring.min(axis=0) > high).any() else ring.clip(low, high)


def _cover(points: np.ndarray, shape: tuple[int, ...], edge_px: float) -> np.ndarray:
    """The share of each pixel inside a ring. Small shapes are drawn larger, to keep their true width."""
    zoom = 4 if shape[0] * shape[1] < 400_000 else 1
    fine = np.zeros((shape[0] * zoom, shape[1] * zoom), np.uint8)
    cv2.fillPoly(fine, [np.rint(((points + 0.5) * zoom - 0.5) * _FINE).astype(np.int32)], 255, shift=4)
    cover = cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    width = 2 * round(edge_px) + 1  # Three passes of a box make a bell of about `edge_px`.
    for _ in range(3 * (width > 1)):
        cover = cv2.blur(cover, (width, width))
    return cover
