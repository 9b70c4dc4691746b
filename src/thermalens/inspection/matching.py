"""Grouping the sightings of stills, each of which may be placed a little off."""

from collections.abc import Sequence
from dataclasses import dataclass

import shapely

from thermalens.inspection.results import Sighting

_SHARED = 0.3  # Of the smaller of two shapes.


@dataclass(frozen=True, eq=False)
class Placed:
    """A sighting on its plane."""

    sighting: Sighting
    shape: shapely.Geometry
    slack: float  # How far off it may be, in the plane's unit.


def match(placed: Sequence[Placed]) -> list[list[Placed]]:
    """The sightings of each defect. Two whole sightings in one capture are never the same defect."""
    shapes = [one.shape.buffer(one.slack, 2) for one in placed]
    groups = {index: [index] for index in range(len(placed))}
    group_of = list(groups)
    pairs = [
        (shapes[i].intersection(shapes[j]).area, i, j)
        for i, j in shapely.STRtree(shapes).query(shapes).T.tolist()
        if i < j and placed[i].sighting.capture != placed[j].sighting.capture
    ]
    for shared, i, j in sorted(pairs, key=lambda p: -p[0] / (shapes[p[1]].area + shapes[p[2]].area)):
        first, second = group_of[i], group_of[j]
        if first == second or shared < _SHARED * min(shapes[i].area, shapes[j].area):
            continue
        if _whole_in(placed, groups[first]).isdisjoint(_whole_in(placed, groups[second])):
            for index in groups[second]:
                group_of[index] = first
            groups[first] += groups.pop(second)
    return [[placed[index] for index in sorted(group)] for group in groups.values()]


def _whole_in(placed: Sequence[Placed], group: list[int]) -> set[str]:
    return {placed[index].sighting.capture for index in group if not placed[index].sighting.cut}
