"""Putting findings in order: their listing, their priority, and the gaps between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import shapely

from thermalens.imaging.outlines import to_polygon
from thermalens.inspection.recipe import Priorities, Recipe
from thermalens.inspection.results import CaptureResult, Finding, Listing, Plane, Priority, Sighting

_FEW = 5  # A capture's first few sightings are never minor.
_MINOR_SHARE = 1 / 3  # Of the greatest contrast in the capture.
_STEPS: tuple[Priority, ...] = ("low", "medium", "high")


def ranked(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Weigh one detector's sightings in one capture, given most important first, against each other.

    So a survey opens with the best of many captures, and not with fifty spots of its most crowded one.
    """
    contrasts = [abs(seen.temperatures.contrast or 0) if seen.temperatures else 0 for seen in sightings]
    weak = _MINOR_SHARE * max(contrasts, default=0)
    return [
        seen.model_copy(
            update={
                "prominence": round(seen.prominence / rank**0.5, 5),
                "minor": rank > _FEW and contrast < weak,
            }
        )
        for rank, (seen, contrast) in enumerate(zip(sightings, contrasts, strict=True), 1)
    ]


def listing_of(finding: Finding, capture: CaptureResult, recipe: Recipe) -> Listing:
    """Whether a finding counts in the headline, or why not. `capture` holds its best sighting."""
    if finding.kind not in {"warm", "cold", "crack"}:
        return "headline"
    if finding.kind == "crack":
        return "crack" if recipe.headline == "subsurface" else "headline"
    if "water" in recipe.detectors:
        return "structure"
    if recipe.headline == "all":
        minor = finding.status != "accepted" and all(sighting.minor for sighting in finding.sightings)
        return (
            "minor" if minor and priority_of(finding, "headline", recipe.priority) != "high" else "headline"
        )
    if finding.depth != "subsurface":
        return finding.depth
    return "headline" if capture.expected in {None, finding.kind} else "opposite"


def priority_of(finding: Finding, listing: Listing, steps: Priorities) -> Priority:
    """The highest priority that any of a finding's figures reaches."""
    if listing in {"surface", "opposite", "structure"}:
        return "low"
    if finding.kind == "crack":
        if finding.width_m is None:
            return "unrated"
        priority = _STEPS[_reached(1000 * finding.width_m, steps.crack_width_mm)]
        # "Narrower than 5 mm" may be a hairline or may be serious.
        return "unrated" if finding.width_is_limit and priority != "low" else priority
    figures = [(finding.contrast_k, steps.contrast_k), (finding.area_m2, steps.area_m2)]
    reached = [_reached(abs(figure), limits) for figure, limits in figures if figure is not None and limits]
    return _STEPS[max(reached)] if reached else "unrated"


def rated(finding: Finding, capture: CaptureResult, recipe: Recipe) -> Finding:
    listing = listing_of(finding, capture, recipe)
    return finding.model_copy(
        update={"listing": listing, "priority": priority_of(finding, listing, recipe.priority)}
    )


def importance(finding: Finding) -> tuple[int, int, float]:
    """Sorts the most important finding first."""
    return (
        get_args(Listing).index(finding.listing),
        get_args(Priority).index(finding.priority),
        -finding.sightings[0].prominence,
    )


def with_gaps(
    findings: Sequence[Finding], captures: Mapping[str, CaptureResult], planes: Sequence[Plane]
) -> list[Finding]:
    """Give each wet area its nearest neighbour and the gap to it, which repair limits ask for."""
    in_metres = {plane.id for plane in planes if plane.unit == "m"}
    neighbourhoods: dict[str, dict[int, shapely.Geometry]] = defaultdict(dict)
    for index, finding in enumerate(findings):
        best = finding.sightings[0]
        if finding.kind != "water" or finding.status == "rejected":
            continue
        if finding.plane and finding.plane in in_metres and finding.plane_outline:
            neighbourhoods[finding.plane][index] = to_polygon(finding.plane_outline)
        elif (scale := captures[best.capture].scale) and best.image in scale.to_metres:
            neighbourhoods[best.capture][index] = to_polygon(
                best.outline, np.array(scale.to_metres[best.image])
            )

    gaps = {}
    for shapes in neighbourhoods.values():
        indices, tree = list(shapes), shapely.STRtree(list(shapes.values()))
        pairs, distances = tree.query_nearest(
            tree.geometries, return_distance=True, exclusive=True, all_matches=False
        )
        for (own, other), gap_m in zip(pairs.T, distances.tolist(), strict=True):
            gaps[indices[own]] = {"neighbour": findings[indices[other]].id, "gap_m": round(gap_m, 4)}
    alone = {"neighbour": None, "gap_m": None}
    return [
        finding.model_copy(update=gaps.get(index, alone)) if index in gaps or finding.neighbour else finding
        for index, finding in enumerate(findings)
    ]


def _reached(figure: float, steps: tuple[float, float]) -> int:
    return sum(figure >= step for step in steps)
