"""Flying a camera pair along surfaces, and writing its card and the truth."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from thermalens.capture import Pose
from thermalens.files import write_atomically
from thermalens.imaging.geometry import Size
from thermalens.imaging.mapping.earth import to_lat_lon
from thermalens.imaging.mapping.ground import camera_axes, camera_matrix
from thermalens.simulation.dji_file import METADATA, dji_name, write_dji
from thermalens.simulation.drone.defects import Defect
from thermalens.simulation.drone.painting import Layer, homography_at, paint
from thermalens.simulation.jpeg_file import write_photo
from thermalens.simulation.sensor import observe, random_sensor

THERMAL_SIZE = (640, 512)
THERMAL_FOV_DEG = METADATA.fov_deg or 0.0
PHOTO_FOV_DEG = 71.6  # 24 mm on 35 mm film.
SMALL_PHOTO = (1600, 1200)
FULL_PHOTO = (4000, 3000)
_ORIGIN = (46.78, -71.27)
_START = datetime(2024, 6, 18, 12, 30)


@dataclass(frozen=True, eq=False)
class Part:
    """One flat surface, and where the drone stops in front of it."""

    name: str
    layers: list[Layer]
    defects: list[Defect]
    stations: np.ndarray  # (N, 2) on the surface.
    range_m: float
    yaw_deg: float  # Of a camera that faces the surface squarely, whose axes are then the surface's.
    pitch_deg: float
    origin_m: tuple[float, float, float] = (0.0, 0.0, 0.0)  # East, south and down from the take-off point.
    gps: bool = True

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """From (x, y, behind) on the surface."""
        return points @ camera_axes(self.yaw_deg, self.pitch_deg, 0).T + self.origin_m


def fly(out: Path, parts: Sequence[Part], rng: np.random.Generator, *, photo_size: Size, rtk: bool) -> None:
    """Write `out`/card and `out`/truth.json."""
    sensor = random_sensor(rng)
    # The wide camera sits 3 cm from the thermal one, and is not quite parallel to it.
    rig = np.column_stack([cv2.Rodrigues(rng.normal(0, 0.008, 3))[0], [-0.03, 0, 0]])
    frames: list[dict[str, Any]] = []
    for part in parts:
        for index, (pose, view) in enumerate(_views(part, rng, rtk=rtk)):
            number = len(frames) + 1
            time = _START + timedelta(seconds=2 * number)
            metadata = replace(METADATA, time=time, pose=pose)
            thermal, wide = (out / "card/DCIM" / dji_name(time, number, lens) for lens in "TW")
            layers = [layer for layer in part.layers if layer.frame in (None, index)]
            projection = camera_matrix(THERMAL_FOV_DEG, THERMAL_SIZE) @ view[:3]
            scene_c = paint(layers, projection, THERMAL_SIZE, thermal=True) + rng.normal(0, 0.2)
            write_dji(thermal, observe(scene_c, sensor, rng), metadata)
            photo_projection = camera_matrix(PHOTO_FOV_DEG, photo_size) @ rig @ view
            photo = _photograph(paint(layers, photo_projection, photo_size, thermal=False), rng)
            write_photo(wide, photo, replace(metadata, fov_deg=PHOTO_FOV_DEG), quality=97)
            to_pixels = {"thermal": homography_at(projection), "visible": homography_at(photo_projection)}
            frames.append(
                {"file": thermal.name, "part": part.name} | {k: h.tolist() for k, h in to_pixels.items()}
            )
    defects = [_truth(part, defect) for part in parts for defect in part.defects]
    write_atomically(out / "truth.json", json.dumps({"frames": frames, "defects": defects}))


def _views(part: Part, rng: np.random.Generator, *, rtk: bool) -> Iterator[tuple[Pose, np.ndarray]]:
    """For each station, the pose that the drone records, and the true 4x4 from the surface to its camera."""
    square = camera_axes(part.yaw_deg, part.pitch_deg, 0)
    drift_m, compass_deg = rng.normal(0, 0.01 if rtk else 1.0, 2), rng.normal(0, 0.5 if rtk else 1.5)
    for station in part.stations:
        eye = np.array([*station, -part.range_m]) + rng.normal(0, 0.012 * part.range_m, 3)
        angles = np.array([part.yaw_deg, part.pitch_deg, 0]) + rng.normal(0, [1.5, 0.5, 0.3])
        turn = camera_axes(*angles).T @ square
        east, south, down = part.to_world(eye)
        drift_m += rng.normal(0, 0.0 if rtk else 0.1, 2)
        recorded_m = drift_m + rng.normal([east, south], 0.02 if rtk else 0.3)
        lat, lon = to_lat_lon(_ORIGIN, recorded_m[None])[0].tolist()
        yaw_deg, pitch_deg, roll_deg = (angles + rng.normal([compass_deg, 0, 0], [0.5, 0.3, 0.3])).tolist()
        range_m = -eye[2] / turn[2, 2] * rng.normal(1, 0.005)
        pose = Pose(
            lat, lon, 80 - down, -down + rng.normal(0, 0.2), yaw_deg, pitch_deg, roll_deg, range_m, rtk
        )
        view = np.vstack([np.column_stack([turn, -turn @ eye]), [0, 0, 0, 1]])
        yield pose if part.gps else replace(pose, lat=None, lon=None, altitude_m=None, rtk=False), view


def _photograph(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Exposure and noise, which also give the file the size of a real one."""
    patch = rng.normal(128, 5.0, (300, 400, 3)).astype(np.uint8)
    height, width = rgb.shape[:2]
    noise = np.tile(patch, (height // 300 + 1, width // 400 + 1, 1))[:height, :width]
    return cv2.addWeighted(rgb, rng.uniform(0.92, 1.08), noise, 1, -128)


def _truth(part: Part, defect: Defect) -> dict[str, Any]:
    centre = part.to_world(np.array([*defect.shape.centroid.coords[0], 0]))
    lat, lon = to_lat_lon(_ORIGIN, centre[None, :2])[0].tolist()
    return {
        "kind": defect.kind,
        "depth": "subsurface" if defect.kind == "delamination" else "surface",
        "part": part.name,
        "contrast_k": round(defect.layer.warming_k, 2),
        "area_m2": round(defect.shape.area, 4),
        "lat": lat,
        "lon": lon,
        "outline_m": defect.layer.ring.round(3).tolist(),
    }
