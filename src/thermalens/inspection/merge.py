"""Step 3: from the sightings of all captures to one finding for each defect."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from thermalens.imaging.outlines import pixel_side, to_polygon
from thermalens.inspection.matching import Placed, match
from thermalens.inspection.planes import Layout, placed
from thermalens.inspection.process import Examined
from thermalens.inspection.results import CaptureResult, Finding, Plane, Sighting
from thermalens.inspection.summary import on_plane, summarise
from thermalens.inspection.units import frame_of
from thermalens.inspection.voting import open_poll, vote

Defect = tuple[list[Sighting], shapely.Geometry | None]  # The shape is known if its sightings agreed on one.

_SLACK_PX = 3  # How far registration may leave a sighting from its place.
_VOTERS = 5  # Frames that see a place fewer times are treated as stills, so that nothing is outvoted.


@dataclass(frozen=True)
class Merged:
    captures: list[CaptureResult]
    planes: list[Plane]
    findings: list[Finding]  # With no ids and no ratings yet.


def merge(examined: Sequence[Examined], layouts: Sequence[Layout]) -> Merged:
    captures = {one.capture.id: one.capture for one in examined}
    sightings = _without_flicker(examined, layouts)
    planes, findings = [], []
    for number, layout in enumerate(layouts, 1):
        members = {id: placed(captures[id], f"P{number}", pose) for id, pose in layout.to_plane.items()}
        captures |= members
        views = {id: _searched(member) for id, member in members.items()}
        area, unit = shapely.union_all(list(views.values())).area, "m" if layout.in_metres else "px"
        planes.append(Plane(id=f"P{number}", unit=unit, origin=layout.origin, inspected_area=round(area, 4)))
        seen = [sighting for id in members for sighting in sightings.pop(id)]
        looks = sum(view.area for view in views.values()) / (area or 1)
        defects = list(_defects(seen, members, views if looks >= _VOTERS else None, layout.reach))
        findings += [summarise(group, captures, planes[-1:], shape) for group, shape in _not_water(defects)]
    findings += [summarise([sighting], captures, []) for own in sightings.values() for sighting in own]
    return Merged(list(captures.values()), planes, findings)


def _without_flicker(examined: Sequence[Examined], layouts: Sequence[Layout]) -> dict[str, list[Sighting]]:
    """Each capture's sightings, less those of a video's frame whose neighbours show nothing of the kind.

    This is all that can be said of frames on no plane. A video is a recording whose frames mostly overlap.
    """
    sightings = {one.capture.id: one.sightings for one in examined}
    voting = {id for layout in layouts if len(layout.to_plane) >= _VOTERS for id in layout.to_plane}
    recordings = defaultdict(list)
    for one in examined:
        if one.capture.frame is not None:
            recordings[frame_of(one.capture.id)[0]].append(one)
    for frames in recordings.values():
        if sum(one.capture.id in voting for one in frames) > len(frames) / 2:
            for index, one in enumerate(frames):
                neighbours = frames[max(index - 1, 0) : index] + frames[index + 1 : index + 2]
                kinds = {sighting.kind for other in neighbours for sighting in other.sightings}
                if one.capture.id not in voting:
                    sightings[one.capture.id] = [seen for seen in one.sightings if seen.kind in kinds]
    return sightings


def _defects(
    sightings: Sequence[Sighting],
    members: Mapping[str, CaptureResult],
    views: Mapping[str, shapely.Geometry] | None,
    reach: float,
) -> Iterator[Defect]:
    """The defects of one plane. The frames of a recording vote, if their `views` are given."""
    sides = [pixel_side(np.array(one.to_plane[one.main_image]), one.size) for one in members.values()]
    pixel = float(np.median(sides))
    recording = all(member.frame is not None for member in members.values())
    poll = open_poll(views, pixel) if views and recording else None
    by_kind = defaultdict(list)
    for sighting in sightings:
        shape = on_plane(sighting, members[sighting.capture])
        if shape is None or shape.is_empty:
            yield [sighting], None
        else:
            by_kind[sighting.kind].append(Placed(sighting, shape, _SLACK_PX * pixel))
    for kind, own in by_kind.items():
        # Thin cracks would seldom fall on the same cells of a vote.
        groups = (
            vote(own, poll) if poll and kind != "crack" else [(group, None) for group in match(own, reach)]
        )
        for group, shape in groups:
            yield [one.sighting for one in group], shape


def _not_water(defects: Sequence[Defect]) -> list[Defect]:
    """A wet area that the model rejected in some frames is not listed a second time as a spot."""
    water = shapely.union_all([shape for group, shape in defects if group[0].kind == "water"])
    return [
        (group, shape)
        for group, shape in defects
        if shape is None or group[0].kind not in {"warm", "cold"} or (shape & water).area < shape.area / 3
    ]


def _searched(capture: CaptureResult) -> shapely.Geometry:
    to_plane = np.array(capture.to_plane[capture.main_image])
    return shapely.union_all([to_polygon(outline, to_plane) for outline in capture.inspected])
