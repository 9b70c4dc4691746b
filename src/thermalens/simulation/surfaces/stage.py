"""A scene that is painted once in colour and once in temperature, and the camera pair that records it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from thermalens.capture import Depth
from thermalens.errors import UsageError
from thermalens.files import write_atomically
from thermalens.imaging.geometry import resizing, size_of, transform, warp
from thermalens.imaging.outlines import trace
from thermalens.simulation.fields import fractal_noise
from thermalens.simulation.flir_file import METADATA, write_flir
from thermalens.simulation.sensor import observe, random_sensor

PHOTO_SIZE = (640, 480)
SHAPE = PHOTO_SIZE[::-1]
THERMAL_SIZE = (320, 240)
THERMAL_FOV_DEG = 45.0
PARALLAX_PX = 8  # In the photo: how far the camera's own tags may be off at close range.
SURVEY_START = datetime(2025, 1, 14, 8, 30)

Colour = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Planted:
    """One thing that an inspection should find."""

    cause: str
    depth: Depth
    contrast_k: float
    mask: np.ndarray  # At half its peak.


@dataclass(eq=False)
class Stage:
    """Colours and temperatures on the photo's grid."""

    colour: np.ndarray  # float32 (H, W, 3), 0 to 255.
    temperature_c: np.ndarray
    free: np.ndarray  # Where something may still be planted.
    planted: list[Planted] = field(default_factory=list)

    def paint(self, cover: np.ndarray, colour: Colour | np.ndarray) -> None:
        self.colour += cover[..., None] * (np.asarray(colour, np.float32) - self.colour)

    def shade(self, factor: np.ndarray) -> None:
        self.colour *= factor[..., None]

    def plant(self, cause: str, depth: Depth, profile: np.ndarray, contrast_k: float) -> None:
        """Add a rise of temperature whose `profile` peaks at about 1."""
        self.temperature_c += contrast_k / profile.max() * profile
        self.planted.append(Planted(cause, depth, contrast_k, profile >= profile.max() / 2))
        self.free &= cv2.dilate((profile > 0.05).view(np.uint8), np.ones((25, 25), np.uint8)) == 0

    def has_room(self, cover: np.ndarray) -> bool:
        return bool(cover.max() > 0.5 and self.free[cover > 0.1].all())


@dataclass(frozen=True, eq=False)
class Pair:
    """A thermogram, its photo and the truth."""

    values_c: np.ndarray
    photo: np.ndarray
    homography: np.ndarray  # Thermal to photo pixels.
    planted: list[Planted]  # On the thermogram's grid, as is the next.
    surface: np.ndarray  # The pipe, deck or wall, without its backdrop.


def cover_of(ring: np.ndarray, softness_px: float = 0.7) -> np.ndarray:
    """How far each pixel of the stage lies within an (N, 2) ring, from 0 to 1."""
    return soften(cv2.fillPoly(np.zeros(SHAPE, np.float32), [np.rint(ring).astype(np.int32)], 1), softness_px)


def soften(cover: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(cover, (0, 0), sigma_px)


def ground(colour: Colour, rng: np.random.Generator, *, grain: float, blotches: float) -> np.ndarray:
    """A material's colours: `grain` and `blotches` are the relative spreads of fine and coarse texture."""
    texture = grain * fractal_noise(SHAPE, 4, rng, roughness=0.9) + blotches * fractal_noise(SHAPE, 70, rng)
    return (1 + texture[..., None]) * np.asarray(colour, np.float32)


def in_view() -> np.ndarray:
    """The part of the stage that every thermogram shows."""
    seen = np.zeros(SHAPE, bool)
    seen[62:-62, 78:-78] = True
    return seen


def record(stage: Stage, rng: np.random.Generator, surface: np.ndarray) -> Pair:
    """Take both pictures. The thermal camera sees less than the photo, a little turned and shifted."""
    centre = (np.array(PHOTO_SIZE) - 1) / 2
    view = np.vstack(
        [cv2.getRotationMatrix2D(centre, rng.uniform(-0.7, 0.7), rng.uniform(0.84, 0.86)), [0, 0, 1]]
    )
    view[:2, 2] += rng.uniform(-PARALLAX_PX, PARALLAX_PX, 2)
    homography = view @ resizing(THERMAL_SIZE, PHOTO_SIZE)
    to_thermal = np.linalg.inv(homography)
    values_c = observe(
        warp(soften(stage.temperature_c, 0.7), to_thermal, THERMAL_SIZE), random_sensor(rng), rng
    )
    photo = soften(stage.colour, 0.6) + rng.uniform(1, 3) * rng.standard_normal((*SHAPE, 1), np.float32)
    planted = [replace(one, mask=warp(one.mask, to_thermal, THERMAL_SIZE)) for one in stage.planted]
    return Pair(
        values_c,
        photo.clip(0, 255).astype(np.uint8),
        homography,
        planted,
        warp(surface, to_thermal, THERMAL_SIZE),
    )


def write_survey(out: Path, make: Callable[[int], Pair], count: int, *, first_number: int) -> None:
    """Write `count` FLIR files to out/card, and what was planted in them to out/truth.json."""
    if count < 1:
        raise UsageError(f"The count must be 1 or more, not {count}.")
    captures = []
    for index in range(count):
        pair, name = make(index), f"FLIR{first_number + index:04}.jpg"
        time = SURVEY_START + timedelta(minutes=first_number + 2 * index)
        metadata = replace(METADATA, time=time, fov_deg=THERMAL_FOV_DEG)
        write_flir(out / "card" / name, pair.values_c, metadata, photo=pair.photo, homography=_by_tags(pair))
        defects = [
            {
                "cause": one.cause,
                "depth": one.depth,
                "contrast_k": round(one.contrast_k, 2),
                "outline": trace(one.mask)[0],
            }
            for one in pair.planted
        ]
        captures.append({"source": name, "homography": pair.homography.tolist(), "defects": defects})
    write_atomically(out / "truth.json", json.dumps({"captures": captures}))


def _by_tags(pair: Pair) -> np.ndarray:
    """The alignment that the camera states: it knows nothing of parallax."""
    middle = (np.array([size_of(pair.values_c)]) - 1) / 2
    stated = pair.homography.copy()
    stated[:2, 2] += (np.array(PHOTO_SIZE) - 1) / 2 - transform(pair.homography, middle)[0]
    return stated
