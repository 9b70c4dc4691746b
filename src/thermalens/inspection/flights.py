"""Laying a drone's stills on their surfaces: roughly by their poses, then finely by what they show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import shapely

from thermalens.imaging.adjustment import Tie, adjust
from thermalens.imaging.geometry import resizing, shrink, size_of, transform, warp
from thermalens.imaging.outlines import fill, pixel_side, to_polygon
from thermalens.imaging.registration import register
from thermalens.inspection.cache import Runner, key
from thermalens.inspection.linking import Link
from thermalens.inspection.pictures import load_photo, load_thermogram, stored_names
from thermalens.inspection.planes import Layout, lay_out
from thermalens.inspection.process import Examined
from thermalens.inspection.results import CaptureResult, Location, to_matrix
from thermalens.inspection.stations import Face, Station, find_faces

_PHOTO_PX = 640
_ALL_SURFACE = 0.95
_MIN_OVERLAP = 0.15  # Of a frame.
_TIE_ERROR_PX = 3.0
_OWN_ERROR = (
    0.15  # The usual error of one still, as a share of its uncertainty, most of which a flight shares.
)
_MAX_DISTORTION = 0.2  # How far the pictures may turn or scale a frame against its pose.


@dataclass(frozen=True)
class Overlap:
    """Two stills to register, and the homography between them that their poses suggest."""

    folder: Path
    previous: CaptureResult
    current: CaptureResult
    guess: np.ndarray


def lay_out_survey(examined: Sequence[Examined], runner: Runner) -> list[Layout]:
    """The planes of a survey. Captures with no usable pose are chained to their neighbours."""
    faces = find_faces([one.capture for one in examined if one.capture.frame is None])
    posed = {station.capture.id for face in faces for station in face.stations}
    layouts = [layout for face in faces for layout in _lay_face(face, runner)]
    return layouts + lay_out([one for one in examined if one.capture.id not in posed], runner)


def register_overlap(overlap: Overlap) -> Link:
    """By the thermograms, or by the photos where the thermograms are too plain."""
    for load in (_thermogram, _photo):
        previous, current = load(overlap.folder, overlap.previous), load(overlap.folder, overlap.current)
        if previous and current:
            (before, to_before), (after, to_after) = previous, current
            guess = to_before @ overlap.guess @ np.linalg.inv(to_after)
            if (found := register(before, after, guess=guess)) is not None:
                return Link(homography=to_matrix(np.linalg.inv(to_before) @ found @ to_after))
    return Link()


def _thermogram(folder: Path, capture: CaptureResult) -> tuple[np.ndarray, np.ndarray] | None:
    values = load_thermogram(folder, capture)
    return None if values is None else (_surface_only(values, capture, np.eye(3)), np.eye(3))


def _photo(folder: Path, capture: CaptureResult) -> tuple[np.ndarray, np.ndarray] | None:
    """With the homography to it from the main picture."""
    to_photo = np.eye(3) if capture.main_image == "visible" else capture.homography
    if to_photo is None or (stored := load_photo(folder, capture)) is None:
        return None
    grey = shrink(cv2.cvtColor(stored[0], cv2.COLOR_RGB2GRAY), _PHOTO_PX).astype(np.float32)
    to_grey = resizing(capture.size_of("visible"), size_of(grey)) @ np.array(to_photo)
    return _surface_only(grey, capture, to_grey), to_grey


def _surface_only(picture: np.ndarray, capture: CaptureResult, from_main: np.ndarray) -> np.ndarray:
    """What lies beyond the surface, such as a river or the far bank, moves otherwise and would mislead."""
    if sum(to_polygon(outline).area for outline in capture.inspected) > _ALL_SURFACE * math.prod(
        capture.size
    ):
        return picture
    coarse = capture.size[0] // 8 + 1, capture.size[1] // 8 + 1
    surface = fill(capture.inspected, coarse, resizing(capture.size, coarse))
    surface = warp(surface, from_main @ resizing(coarse, capture.size), size_of(picture))
    return np.where(surface, picture, np.float32(np.nan))


def _lay_face(face: Face, runner: Runner) -> Iterator[Layout]:
    """Tie each still to the one before, and then, once they lie about right, to one of another pass."""
    stations = face.stations
    ties = _ties(stations, list(pairwise(range(len(stations)))), runner)
    follows = {tie.second for tie in ties}
    starts = [n for n in range(len(stations)) if n == 0 or (face.origin is None and n not in follows)]
    for start, stop in pairwise([*starts, len(stations)]):
        own = [
            replace(t, first=t.first - start, second=t.second - start)
            for t in ties
            if start < t.second < stop
        ]
        laid = _adjusted(stations[start:stop], own)
        own += _ties(stations[start:stop], list(_crossings(laid, {tie.second for tie in own})), runner, laid)
        laid = _adjusted(stations[start:stop], own)
        origin = (
            face.origin
            and face.surface == "ground"
            and Location(lat=face.origin[0], lon=face.origin[1], of="camera")
        )
        if origin or len(laid) > 1:
            reach_m = float(np.median([station.error_m for station in laid])) if face.origin else 0.0
            yield Layout({s.capture.id: s.to_plane for s in laid}, True, origin or None, reach_m)


def _adjusted(stations: Sequence[Station], ties: Sequence[Tie]) -> list[Station]:
    centres = np.array([station.footprint.mean(axis=0) for station in stations])
    errors = _OWN_ERROR * np.array([station.error_m for station in stations])
    pixel_m = pixel_side(stations[0].to_plane, stations[0].capture.size)
    moves = adjust(centres, errors, ties, _TIE_ERROR_PX * pixel_m)
    return [replace(s, to_plane=move @ s.to_plane) for s, move in zip(stations, moves, strict=True)]


def _crossings(stations: Sequence[Station], follows: set[int]) -> Iterator[tuple[int, int]]:
    """For each still, the earlier one that overlaps it most, among those not just behind it in its chain."""
    footprints = shapely.polygons([station.footprint for station in stations])
    tree = shapely.STRtree(footprints)
    for index, footprint in enumerate(footprints):
        earlier = {other for other in tree.query(footprint, "intersects").tolist() if other < index - 1}
        behind = index
        while behind in follows and (behind == index or behind - 1 in earlier):
            behind -= 1
            earlier.discard(behind)
        if earlier:
            yield (
                max(sorted(earlier), key=lambda other: footprints[other].intersection(footprint).area),
                index,
            )


def _ties(
    stations: Sequence[Station],
    pairs: list[tuple[int, int]],
    runner: Runner,
    laid: Sequence[Station] | None = None,
) -> list[Tie]:
    """Register the pairs that overlap as `laid`, and keep what the poses can believe."""
    laid, jobs = laid or stations, {}
    for first, second in pairs:
        previous, current = laid[first], laid[second]
        if len(_shared(previous.footprint, current.footprint)):
            guess = np.linalg.inv(previous.to_plane) @ current.to_plane
            name = key(
                "overlap",
                stored_names(previous.capture),
                stored_names(current.capture),
                guess.round(3).tolist(),
                first,
            )
            jobs[name] = (first, second), Overlap(runner.folder, previous.capture, current.capture, guess)
    links = runner.run("Merging", register_overlap, {name: job for name, (_, job) in jobs.items()}, Link)
    found = (
        _tie(stations, first, second, np.array(link.homography))
        for link, ((first, second), _) in zip(links, jobs.values(), strict=True)
        if isinstance(link, Link) and link.homography
    )
    return [tie for tie in found if tie]


def _tie(stations: Sequence[Station], first: int, second: int, link: np.ndarray) -> Tie | None:
    previous, current = stations[first], stations[second]
    moving = previous.to_plane @ link @ np.linalg.inv(current.to_plane)
    in_first = _shared(previous.footprint, transform(moving, current.footprint), least=0.02)
    if not len(in_first):
        return None
    in_second = transform(np.linalg.inv(moving), in_first)
    gaps, spread = in_first - in_second, in_first - in_first.mean(axis=0)
    too_far = np.linalg.norm(gaps.mean(axis=0)) > previous.error_m + current.error_m
    distorted = np.linalg.norm(gaps - gaps.mean(axis=0)) > _MAX_DISTORTION * np.linalg.norm(spread)
    return None if too_far or distorted else Tie(first, second, in_first, in_second)


def _shared(first: np.ndarray, second: np.ndarray, least: float = _MIN_OVERLAP) -> np.ndarray:
    """Four points well inside the overlap of two footprints, or none if it is under `least` of the first."""
    own = shapely.Polygon(first)
    overlap = own.intersection(shapely.Polygon(second).convex_hull)
    if overlap.area < least * own.area:
        return np.empty((0, 2))
    box = shapely.get_coordinates(shapely.minimum_rotated_rectangle(overlap))[:4]
    return 0.7 * box + 0.3 * box.mean(axis=0)
