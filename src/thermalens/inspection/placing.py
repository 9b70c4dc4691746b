"""Giving a capture its scale, and a finding its place on Earth."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from thermalens.capture import Capture, Role
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Location, Scale, Sighting, to_matrix


def scale_of(capture: Capture, homography: np.ndarray | None, recipe: Recipe) -> Scale | None:
    """How a capture's pixels become metres, if that is known. `homography` is its trusted alignment."""
    main: Role = "thermal" if capture.thermal else "visible"
    picture = capture.thermal or capture.photo
    assert picture is not None
    fov_deg = recipe.fov_deg or capture.metadata.fov_deg
    distance_m = capture.metadata.pose.range_m or recipe.reading.distance_m
    if recipe.known_length:
        basis, metres_per_px = "a known length", recipe.known_length[1] / recipe.known_length[0]
    elif fov_deg and distance_m:
        basis = "the rangefinder" if capture.metadata.pose.range_m else "the distance given"
        metres_per_px = 2 * distance_m * math.tan(math.radians(fov_deg / 2)) / picture.size[0]
    else:
        return None
    to_metres = np.diag([metres_per_px, metres_per_px, 1.0])
    matrices = {main: to_matrix(to_metres)}
    if homography is not None:
        matrices["visible"] = to_matrix(to_metres @ np.linalg.inv(homography))
    return Scale(basis=basis, to_metres=matrices)


def location_of(sightings: Sequence[Sighting], captures: Mapping[str, CaptureResult]) -> Location | None:
    """Where the defect seen in `sightings`, the best first, is; failing that, where the camera was."""
    pose = captures[sightings[0].capture].metadata.pose
    if pose.lat is None or pose.lon is None:
        return None
    return Location(lat=pose.lat, lon=pose.lon, of="camera")


def expected_polarity(capture: Capture, recipe: Recipe, *, lit: bool) -> Literal["warm", "cold"] | None:
    """How a delamination shows: warm while the sun heats its cover, cold while that cools."""
    if recipe.headline != "subsurface":
        return None
    if recipe.polarity != "both":
        return recipe.polarity
    if capture.metadata.time is None:
        return "warm" if lit else None
    return "warm" if 7 <= capture.metadata.time.hour < 18 else "cold"
