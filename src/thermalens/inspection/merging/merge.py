"""From the sightings of all captures to one finding for each defect."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely

from thermalens.imaging.outlines import pixel_side, to_polygon
from thermalens.inspection.merging.breaks import Defect, across_breaks
from thermalens.inspection.merging.matching import Placed, match
from thermalens.inspection.merging.planes import Layout, placed
from thermalens.inspection.merging.voting import open_poll, vote
from thermalens.inspection.processing.process import Examined
from thermalens.inspection.results import CaptureResult, Finding, Plane, Sighting
from thermalens.inspection.summary import on_plane, summarise

_SPOTS = {"warm", "cold"}
_GLIMPSES = 10
_SLACK_PX = 3  # How far registration may leave a sighting from its place.
_VOTERS = 5  # Frames that see a place fewer times are treated as stills, so that nothing is outvoted.


@dataclass(frozen=True)
class Merged:
    captures: list[CaptureResult]
    planes: list[Plane]
    findings: list[Finding]  # With no ids and no ratings yet.


def merge(examined: Sequence[Examined], layouts: Sequence[Layout]) -> Merged:
    unplaced = {one.capture.id: one for one in examined}
    captures = {id: one.capture for id, one in unplaced.items()}
    planes: list[Plane] = []
    defects: list[Defect] = []
    for number, layout in enumerate(layouts, 1):
        captures |= {id: placed(captures[id], f"P{number}", pose) for id, pose in layout.to_plane.items()}
        members = [unplaced.pop(id).model_copy(update={"capture": captures[id]}) for id in layout.to_plane]
        views = {one.capture.id: _searched(one.capture) for one in members}
        area = shapely.union_all(list(views.values())).area
        unit: Literal["m", "px"] = "m" if layout.in_metres else "px"
        planes.append(Plane(id=f"P{number}", unit=unit, origin=layout.origin, inspected_area=round(area, 4)))
        looks = sum(view.area for view in views.values()) / (area or 1)
        voting = looks >= _VOTERS and all(one.capture.frame is not None for one in members)
        defects += _defects(members, planes[-1], views if voting else None, layout.reach)
    defects += [Defect([sighting]) for one in unplaced.values() for sighting in one.sightings]
    findings = [
        summarise(defect.sightings, captures, [defect.plane] if defect.plane else [], defect.shape)
        for defect in across_breaks(defects, list(captures.values()))
    ]
    return Merged(list(captures.values()), planes, findings)


def _defects(
    members: Sequence[Examined], plane: Plane, views: Mapping[str, shapely.Geometry] | None, reach: float
) -> Iterator[Defect]:
    """The defects of one plane. The frames of a recording vote, if their `views` are given."""
    captures = [one.capture for one in members]
    pixel = float(np.median([pixel_side(np.array(c.to_plane[c.main_image]), c.size) for c in captures]))
    by_kind = defaultdict(list)
    for one in members:
        for sighting in one.sightings:
            shape = on_plane(sighting, one.capture)
            if shape is None or shape.is_empty:
                yield Defect([sighting], plane)
            else:
                by_kind[sighting.kind].append(Placed(sighting, shape, _SLACK_PX * pixel))
    water = shapely.Polygon()
    for kind in sorted({*by_kind, *_SPOTS}, key=lambda kind: (kind != "water", kind)):
        if not (own := by_kind[kind]):
            continue
        if views is None or kind == "crack":  # Thin cracks would seldom fall on the same cells of a vote.
            groups = [(group, None) for group in match(own, reach)]
        else:
            voters = [one.capture.id for one in members if not (one.glanced and kind in _SPOTS)]
            groups = vote(own, open_poll({id: views[id] for id in voters}, pixel))
            if kind == "water":
                for spot in _outvoted(own, groups, members):
                    by_kind[spot.sighting.kind].append(spot)
        for group, shape in groups:
            place = shapely.union_all([one.shape for one in group]) if shape is None else shape
            if kind == "water":
                water |= place
            # A wet area that the model rejected in some captures is not listed a second time as a spot.
            if kind not in _SPOTS or (place & water).area < place.area / 3:
                seen = [one.sighting for one in group]
                yield Defect(seen if shape is None else _unless_glimpsed(seen), plane, shape)


def _outvoted(
    water: Sequence[Placed], groups: Sequence[tuple[list[Placed], object]], members: Sequence[Examined]
) -> Iterator[Placed]:
    """Water that lost its vote, as spots: frames that disagree on its kind have still seen something."""
    elected = {id(one) for group, _ in groups for one in group}
    glanced = {one.capture.id for one in members if one.glanced}
    for one in water:
        if id(one) not in elected and one.sighting.capture not in glanced:
            yield replace(one, sighting=_as_spots([one.sighting])[0])


def _unless_glimpsed(seen: list[Sighting]) -> list[Sighting]:
    """Water that a sweep only brushed, and never saw whole, is listed as a spot: a rib's end is alike."""
    if seen[0].kind != "water" or len(seen) >= _GLIMPSES or not all(one.cut for one in seen):
        return seen
    return _as_spots(seen)


def _as_spots(seen: list[Sighting]) -> list[Sighting]:
    warm = sum(one.temperatures.contrast or 0 for one in seen if one.temperatures) > 0
    return [one.model_copy(update={"kind": "warm" if warm else "cold"}) for one in seen]


def _searched(capture: CaptureResult) -> shapely.Geometry:
    to_plane = np.array(capture.to_plane[capture.main_image])
    return shapely.union_all([to_polygon(outline, to_plane) for outline in capture.inspected])
