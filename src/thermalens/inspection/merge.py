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
from thermalens.inspection.voting import vote

_SLACK_PX = 3  # How far registration may leave a sighting from its place.
_VOTERS = 5  # A recording of fewer frames is treated as stills, so that nothing is outvoted.


@dataclass(frozen=True)
class Merged:
    captures: list[CaptureResult]
    planes: list[Plane]
    findings: list[Finding]  # With no ids and no ratings yet.


def merge(examined: Sequence[Examined], layouts: Sequence[Layout]) -> Merged:
    captures = {one.capture.id: one.capture for one in examined}
    sightings = {one.capture.id: one.sightings for one in examined}
    planes, findings = [], []
    for number, layout in enumerate(layouts, 1):
        members = [
            placed(captures[id], f"P{number}", homography) for id, homography in layout.to_plane.items()
        ]
        captures.update((member.id, member) for member in members)
        views = [_searched(member) for member in members]
        area = shapely.union_all(views).area
        planes.append(
            Plane(id=f"P{number}", unit="m" if layout.in_metres else "px", inspected_area=round(area, 4))
        )
        seen = [sighting for member in members for sighting in sightings.pop(member.id)]
        for group, shape in _defects(seen, members, views):
            findings.append(summarise(group, captures, planes[-1:], shape))
    findings += [summarise([sighting], captures, []) for own in sightings.values() for sighting in own]
    return Merged(list(captures.values()), planes, findings)


def _defects(
    sightings: Sequence[Sighting], members: Sequence[CaptureResult], views: Sequence[shapely.Geometry]
) -> Iterator[tuple[list[Sighting], shapely.Geometry | None]]:
    """The sightings of each defect on one plane, and its shape if they agree on one."""
    captures: Mapping[str, CaptureResult] = {member.id: member for member in members}
    pixel = float(
        np.median(
            [pixel_side(np.array(member.to_plane[member.main_image]), member.size) for member in members]
        )
    )
    recording = len(members) >= _VOTERS and all(member.frame is not None for member in members)
    by_kind = defaultdict(list)
    for sighting in sightings:
        shape = on_plane(sighting, captures[sighting.capture])
        if shape is None or shape.is_empty:
            yield [sighting], None
        else:
            by_kind[sighting.kind].append(Placed(sighting, shape, _SLACK_PX * pixel))
    for kind, own in by_kind.items():
        # Thin cracks would seldom fall on the same cells of a vote.
        groups = (
            vote(own, views, pixel)
            if recording and kind != "crack"
            else [(group, None) for group in match(own)]
        )
        for group, shape in groups:
            yield [one.sighting for one in group], shape


def _searched(capture: CaptureResult) -> shapely.Geometry:
    to_plane = np.array(capture.to_plane[capture.main_image])
    return shapely.union_all([to_polygon(outline, to_plane) for outline in capture.inspected])
