"""Knowing a finding again by its place in the pictures."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely

from thermalens.imaging.outlines import Outline, overlap, to_polygon
from thermalens.inspection.results import Finding, Sighting
from thermalens.inspection.units import frame_id, split_frame_id

_SAME_PLACE = 0.25  # Intersection over union. A large new defect round a small rejected one is not that one.
_SLACK_PX = 2  # Lets two tracings of a thin crack overlap.
_LONGEST_STRIDE = 30  # Frames. Over more, a hand-held camera does not keep its course.


def match_by_place(known: Sequence[Finding], found: Sequence[Finding]) -> dict[int, int]:
    """For each of `found` that is one of `known`, its index and that one's. No two share a partner."""
    exact = {_first_outline(finding): index for index, finding in enumerate(known)}
    matches = {
        index: exact.pop(place)
        for index, finding in enumerate(found)
        if (place := _first_outline(finding)) in exact
    }
    taken = set(matches.values())
    before = _outlines_by_picture(known, skip=taken)
    after = _outlines_by_picture(found, skip=set(matches)) if before else {}
    for index, finding in enumerate(found):
        if before and index not in matches:
            for picture, outline in _in_skipped_frames(finding.sightings, before):
                after.setdefault(picture, []).append((index, outline))

    overlaps: dict[tuple[int, int], list[float]] = defaultdict(list)
    for picture in before.keys() & after.keys():
        (old, old_shapes), (new, new_shapes) = _shapes(before[picture]), _shapes(after[picture])
        for i, j in shapely.STRtree(old_shapes).query(new_shapes).T:
            overlaps[new[i], old[j]].append(overlap(new_shapes[i], old_shapes[j]))
    for (index, partner), shares in sorted(overlaps.items(), key=lambda item: (-sum(item[1]), item[0])):
        if max(shares) >= _SAME_PLACE and index not in matches and partner not in taken:
            matches[index] = partner
            taken.add(partner)
    return matches


def number(found: Sequence[Finding], known: Sequence[Finding], next_number: int) -> tuple[list[Finding], int]:
    """Give each finding the id that it had in `known`, or a new one. Also returns the next free number."""
    used = (int(finding.id[1:]) for finding in known if finding.id[:1] == "F" and finding.id[1:].isdecimal())
    next_number = max(next_number, max(used, default=0) + 1)
    matches = match_by_place(known, found)
    numbered = []
    for index, finding in enumerate(found):
        if index in matches:
            name = known[matches[index]].id
        else:
            name, next_number = f"F{next_number}", next_number + 1
        numbered.append(finding.model_copy(update={"id": name}))
    return numbered, next_number


def _first_outline(finding: Finding) -> Hashable:
    first = finding.sightings[0]
    return first.capture, first.image, tuple(first.outline[0])


def _outlines_by_picture(
    findings: Sequence[Finding], skip: set[int]
) -> dict[Hashable, list[tuple[int, Outline]]]:
    pictures = defaultdict(list)
    for index, finding in enumerate(findings):
        if index not in skip:
            for sighting in finding.sightings:
                pictures[sighting.capture, sighting.image].append((index, sighting.outline))
    return dict(pictures.items())


def _in_skipped_frames(
    sightings: Sequence[Sighting], wanted: Container[Hashable]
) -> Iterator[tuple[Hashable, Outline]]:
    """Where a defect lay in `wanted` pictures between its sightings. Another run may have used only those."""
    framed = [(*place, seen) for seen in sightings if (place := split_frame_id(seen.capture))]
    for (recording, first, start), (other, last, end) in pairwise(sorted(framed, key=lambda one: one[:2])):
        if recording != other or last - first > _LONGEST_STRIDE:
            continue
        for frame in range(first + 1, last):
            if (picture := (frame_id(recording, frame), start.image)) in wanted:
                shift = (_middle(end.outline) - _middle(start.outline)) * (frame - first) / (last - first)
                yield picture, [(ring + shift).tolist() for ring in start.outline]


def _middle(outline: Outline) -> np.ndarray:
    return np.add(np.min(outline[0], axis=0), np.max(outline[0], axis=0)) / 2


def _shapes(outlines: list[tuple[int, Outline]]) -> tuple[list[int], list[shapely.Geometry]]:
    shapes = [to_polygon(outline).buffer(_SLACK_PX, 2) for _, outline in outlines]
    return [index for index, _ in outlines], shapes
