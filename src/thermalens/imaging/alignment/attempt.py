"""One attempt at an alignment, from one starting point: search coarsely, climb, then try to do better."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermalens.imaging.alignment.canvas import make_canvas
from thermalens.imaging.alignment.pyramid import Pyramid, scale_of
from thermalens.imaging.alignment.refine import RIGID, SLACK, Climber, Fit
from thermalens.imaging.alignment.search import DISTINCT, search, separation
from thermalens.imaging.alignment.trust import Contest, contest

ROUGH_PX, FINE_PX = 120, 240
# A thermal lens is soft. Unless the photo is made as soft, the two edges of a thin line lie closer together
# in it, and one of them is matched in place of the line.
THERMAL_BLUR_PX = 1.1
CANDIDATES = 4
NEAR = 0.25  # How far the search shifts a start, in frames.
SWAP_AREAS = 1.5  # The photo is the inner picture once the thermogram covers this many times as much.
# A homography always scores a little above a similarity, by bending to parallax and to chance, and then
# strays where there are no edges. It is kept only if it scores this many times as much.
WORTH_BENDING = 1.15
MAX_UPSETS = 2


@dataclass(frozen=True, eq=False)
class Attempt:
    """Rough fits near one start, best first. They map the camera with the narrower view to the other."""

    inner: Sequence[Pyramid]
    outer: Sequence[Pyramid]
    swapped: bool  # Whether the inner pictures are the photos.
    start: np.ndarray
    fits: list[Fit]


def begin(
    thermals: Sequence[Pyramid], photos: Sequence[Pyramid], start: np.ndarray, *, anywhere: bool
) -> Attempt:
    """Search near `start` (thermal to visible pixels), or at about its scale `anywhere` in the wider view."""
    photos = [photo.blurred(THERMAL_BLUR_PX * scale_of(start)) for photo in photos]
    areas = scale_of(start) ** 2 * np.prod(thermals[0].size) / np.prod(photos[0].size)
    swapped = areas > SWAP_AREAS
    inner, outer, start = (photos, thermals, np.linalg.inv(start)) if swapped else (thermals, photos, start)
    spare = np.sqrt(areas if swapped else 1 / areas) - 1
    reach = max(NEAR, 0.6 * spare) if anywhere else NEAR
    climber = Climber(make_canvas(inner, outer, ROUGH_PX), start)
    fits = [climber.climb(found, 4) for found in search(inner, outer, start, reach=reach, count=CANDIDATES)]
    best, *others = sorted(fits, key=lambda fit: -fit.evidence)
    best = climber.climb(best.homography, 6)
    others = [fit for fit in others if separation(best.homography, fit.homography, inner[0].size) > DISTINCT]
    return Attempt(inner, outer, swapped, start, [best, *others])


def finish(attempt: Attempt) -> tuple[np.ndarray, Contest]:
    """The best homography, thermal to visible pixels, and how it fared against its rivals."""
    climber = Climber(make_canvas(attempt.inner, attempt.outer, FINE_PX), attempt.start)
    best, *rest = attempt.fits
    others = [climber.climb(fit.homography, 4) for fit in rest[:2] if fit.evidence > 0.6 * best.evidence]
    result = contest(climber, climber.climb(best.homography, 7), others)
    for _ in range(MAX_UPSETS):
        if result.rival.evidence <= result.fit.evidence:
            break
        others = [result.fit, *(other for other in others if other is not result.rival)]
        result = contest(climber, climber.climb(result.rival.homography, 7), others)
    final = climber.climb(result.fit.homography, 4, RIGID)
    if result.fit.score > WORTH_BENDING * final.score:
        final = climber.climb(result.fit.homography, 4, SLACK)
    homography = final.homography
    homography = np.linalg.inv(homography) if attempt.swapped else homography
    return homography / homography[2, 2], result
