"""Things that show in a thermogram. Each paints itself on a stage within `cover`."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from thermalens.simulation.fields import blob, fractal_noise, smooth_noise
from thermalens.simulation.surfaces.stage import SHAPE, Stage, cover_of, soften

Cause = Callable[[Stage, np.ndarray, np.random.Generator], None]


def hidden(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    """Wet insulation or a delamination: soft in the thermogram, and nothing in the photo."""
    radius_px = np.sqrt(cover.sum() / np.pi)
    profile = soften(cover, radius_px * rng.uniform(0.12, 0.3)) * (stage.free | (cover > 0.5))
    stage.plant("hidden", "subsurface", profile, rng.uniform(1, 4))


def stain(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    """Oil, rust or damp: smooth, soft-edged and often faint."""
    cover = soften(cover, rng.uniform(1, 4))
    depth = cover * rng.uniform(0.12, 0.45) * (1 + 0.15 * smooth_noise(SHAPE, 25, rng))
    stage.colour *= 1 - depth[..., None] * rng.uniform(0.7, 1.2, 3).astype(np.float32)
    stage.plant("stain", "surface", soften(cover, 1.5), rng.uniform(1, 4))


def tape(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    colours = [(25, 25, 28), (200, 170, 30), (170, 40, 35), (30, 70, 160), (235, 235, 230)]
    stage.paint(cover, colours[rng.integers(len(colours))])
    stage.plant("tape", "surface", cover, rng.choice([-1, 1]) * rng.uniform(1.5, 5))


def shadow(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    cover = soften(cover, rng.uniform(1, 3))
    stage.colour *= 1 - cover[..., None] * rng.uniform(0.3, 0.6) * np.array([1, 0.95, 0.85], np.float32)
    late = np.roll(soften(cover, 2.5), rng.integers(-3, 4, 2), (0, 1))  # The cool patch trails the shadow.
    stage.plant("shadow", "surface", late, -rng.uniform(1.5, 6))


def damage(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    """A dent or a spall: rough, and on the whole no darker than its surround."""
    stage.shade(1 + cover * rng.uniform(0.2, 0.35) * fractal_noise(SHAPE, 7, rng, roughness=0.7))
    stage.plant("damage", "surface", soften(cover, 1.5), rng.choice([-1, 1]) * rng.uniform(1, 4))


def marking(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    worn = (rng.uniform(0.6, 1) + 0.2 * fractal_noise(SHAPE, 6, rng)).clip(0, 1)
    stage.paint(cover * worn, (235, 235, 225))
    stage.plant("marking", "surface", soften(cover, 1.2), -rng.uniform(1, 4))


def patch(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    """A repair in a darker mix."""
    stage.shade(1 - cover * rng.uniform(0.15, 0.4))
    stage.plant("patch", "surface", soften(cover, 1.5), rng.uniform(1, 4))


def vehicle(stage: Stage, cover: np.ndarray, rng: np.random.Generator) -> None:
    stage.paint(cover, rng.uniform(20, 240, 3))
    stage.paint(cover * (smooth_noise(SHAPE, 14, rng) > 0.5), (30, 35, 45))
    stage.plant("vehicle", "surface", cover, rng.choice([-1, 1]) * rng.uniform(3, 10))


def scatter(
    stage: Stage,
    causes: Sequence[Cause],
    radius_px: tuple[float, float],
    rng: np.random.Generator,
    within: np.ndarray,
) -> None:
    """Plant each cause on the surface that the mask `within` marks, if room can be found."""
    for cause in causes:
        for _ in range(6):
            places = np.argwhere((stage.free & within)[::4, ::4]) * 4
            if len(places) == 0:
                return
            y, x = places[rng.integers(len(places))].tolist()
            radius = rng.uniform(*radius_px) * (1.3 if cause is hidden else 1)
            if cause in (tape, marking, vehicle, patch):
                aspect = np.sqrt(rng.uniform(1, 4))
                ring = cv2.boxPoints(
                    ((x, y), (1.7 * radius * aspect, 1.7 * radius / aspect), rng.uniform(0, 180))
                )
            else:
                ring = blob((x, y), radius, rng, stretch=2.2)
            whole = cover_of(ring)
            cover = whole * within
            if stage.has_room(cover) and cover.sum() > 0.5 * whole.sum():
                before = stage.temperature_c.copy()
                cause(stage, cover, rng)
                np.copyto(stage.temperature_c, before, where=~within)
                stage.planted[-1].mask[~within] = False
                break


def cross_hidden(stage: Stage, rng: np.random.Generator, within: np.ndarray) -> None:
    """Draw a crack or a painted line through half of the hidden defects, to tempt a wrong verdict."""
    for one in stage.planted:
        if one.depth == "subsurface" and rng.random() < 0.5:
            centre = np.argwhere(one.mask).mean(axis=0)[::-1] + rng.uniform(-6, 6, 2)
            angle, is_crack = rng.uniform(0, np.pi), rng.random() < 0.6
            along_px = np.linspace(-1, 1, 30)[:, None] * rng.uniform(70, 250)
            path = centre + along_px * (np.cos(angle), np.sin(angle))
            path += is_crack * rng.normal(0, 2, path.shape)
            width_px = int(rng.integers(1, 4) if is_crack else rng.integers(5, 10))
            line = cv2.polylines(np.zeros(SHAPE, np.float32), [path.astype(np.int32)], False, 1, width_px)
            stage.paint(soften(line, 0.6) * within, (30, 30, 30) if is_crack else (235, 235, 225))
