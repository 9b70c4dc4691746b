"""Summits: the hottest or coldest spots of a frame, where what they sit on is no smooth surface.

A hot clamp in a lattice, or a draught in the corner of a door, has no calm surround to be judged against.
It is judged against the most extreme part of its ring, and against the frame as a whole.
"""

import cv2
import numpy as np

from thermalens.imaging.anomalies.claims import Claims
from thermalens.imaging.anomalies.frame import Anomaly, Frame, importance
from thermalens.imaging.contrast.surround import fit_surround, ring_limits
from thermalens.imaging.geometry import window_around
from thermalens.imaging.noise import quantile
from thermalens.imaging.parts import component_at, distance_from, is_closed, label_parts, rim_of, sprawl

ORDINARY_SHARES = (0.93, 0.8)  # A summit lies beyond this share of the frame: a spot, or a part in close-up.
RING_SHARE = 0.9  # It also lies beyond this share of its ring,
MIN_SHARE_OF_SPAN = 0.1  # by this much of the frame's ordinary span,
MIN_SPREADS = 12  # and by this many times the spread from pixel to pixel.
MIN_SHARE_OF_HIGHEST = 0.35  # Lesser summits are the frame's ordinary ups and downs.
MAX_ALIKE = 8  # More places of about its height are texture, such as foliage.
MAX_TRIES = 8
MIN_AREA_PX = 6
LONG_WIDTHS = 5  # A summit that is this many times as long as it is wide counts as long.
SMALL_SHARE = 0.005
MIN_DROP = 0.72  # The ring of a large summit has fallen this far; that of a dome of uneven heating has not.
MIN_ROUGHNESS = 0.25  # Of the contrast: how far some of the ring must depart from a smooth surface.
WEIGHT = 1.7  # Ranks a summit with the patches that are well above their threshold.


def find_summits(frame: Frame, sign: int, claims: Claims) -> None:
    """Add the warm (`sign` 1) or cold (-1) summits that are not in `claims` yet."""
    level = frame.levels[0]
    values = level.values if sign > 0 else -level.values
    stride = max(values.size // 4000, 1) | 1
    sample = values.flat[::stride][level.valid.flat[::stride]]
    _, highest, _, (x, y) = cv2.minMaxLoc(values, level.valid.view(np.uint8))
    # In a dense lattice every pixel is near an edge, and the spread says nothing of the noise.
    spread = min(level.spread, 5 * max(frame.noise, frame.least_spread))
    for share in ORDINARY_SHARES if sample.size else ():
        ordinary = quantile(sample, share)
        least = max(MIN_SHARE_OF_SPAN * (ordinary - quantile(sample, 0.05)), MIN_SPREADS * spread)
        least = max(
            least / frame.sensitivity, frame.min_contrast, MIN_SHARE_OF_HIGHEST * (highest - ordinary)
        )
        _climb(frame, values, sign, ordinary, least, claims)
        if claims.taken[y, x]:
            return


def _climb(
    frame: Frame, values: np.ndarray, sign: int, ordinary: float, least: float, claims: Claims
) -> None:
    """Try the highest places in turn."""
    valid = frame.levels[0].valid
    unseen = valid & ~claims.taken
    for _ in range(MAX_TRIES):
        _, peak, _, (x, y) = cv2.minMaxLoc(values, unseen.view(np.uint8))
        if not unseen[y, x] or peak - ordinary < least:
            return
        high = (values >= (peak + ordinary) / 2) & valid
        top = component_at(high, (x, y))
        anomaly = _summit(frame, values, sign, top, ordinary, least) if unseen[top].all() else None
        unseen &= ~top
        if anomaly and claims.is_new(anomaly):
            # Far smaller parts are not its like, but specks of what carries it.
            alike = label_parts(high, min_area_px=max(MIN_AREA_PX, anomaly.area_px / 4)).max()
            if alike > MAX_ALIKE:
                return
            claims.add(anomaly)


def _summit(
    frame: Frame, values: np.ndarray, sign: int, top: np.ndarray, ordinary: float, least: float
) -> Anomaly | None:
    area_px = int(np.count_nonzero(top))
    if area_px < MIN_AREA_PX:
        return None
    near, far = ring_limits(area_px, 2.0)
    window = window_around(cv2.boundingRect(top.view(np.uint8)), int(far) + 1, top.shape)
    values, top, valid = values[window], top[window], frame.levels[0].valid[window]
    distance = distance_from(top)
    around = valid & (distance > near) & (distance <= far)
    ring = values[around]
    body = top if _is_enclosed(top, valid) else _without_leads(top)
    if ring.size == 0 or not _is_enclosed(body, valid):  # What leaves the picture may rise on out of sight.
        return None
    _, peak, _, place = cv2.minMaxLoc(values, body.view(np.uint8))
    widths_long = np.count_nonzero(body) / (2 * distance_from(~body).max()) ** 2
    # A long summit may be the warmest stretch of a beam, which goes on through very little of its ring.
    contrast = peak - max(quantile(ring, RING_SHARE if widths_long < LONG_WIDTHS else 0.995), ordinary)
    share = area_px / frame.values.size
    if contrast < max(least, MIN_DROP * (peak - ordinary) * (share > SMALL_SHARE)):
        return None
    if _is_texture(ring, contrast):
        return None
    surround = fit_surround(values, around)
    if surround is None or surround.upper_clutter < MIN_ROUGHNESS * contrast:
        return None  # On a smooth surface it was judged as a patch, and found wanting.
    mask = component_at(body & (values >= peak - contrast / 2), place)
    rank = importance(WEIGHT * contrast, share, sprawl(len(rim_of(top)), area_px))
    return Anomaly(window, mask, sign, contrast, rank, skirt_px=4)


def _is_texture(ring: np.ndarray, contrast: float) -> bool:
    """Whether a ring spreads evenly, as foliage does, and widely enough to have made the summit."""
    low, lower, middle, upper, high = (quantile(ring, share) for share in (0.1, 0.3, 0.5, 0.7, 0.9))
    steps = lower - low, middle - lower, upper - middle, high - upper
    has_tail = high - upper > 0.8 * (upper - middle)  # A lattice has none: all its bars are equally warm.
    return has_tail and max(steps) < 3 * min(steps) and contrast < 3 * (high - middle)


def _is_enclosed(mask: np.ndarray, valid: np.ndarray) -> bool:
    return bool(is_closed(rim_of(mask), valid).all())


def _without_leads(top: np.ndarray) -> np.ndarray:
    """The thickest part of a region, without the wires and bars that lead from it."""
    depth = distance_from(~top)
    _, deepest, _, place = cv2.minMaxLoc(depth)
    core = component_at(depth > 0.65 * deepest, place)
    return top & (distance_from(core) <= 0.9 * deepest)
