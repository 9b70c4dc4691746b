"""Patches: regions that stand out from a smooth surround."""

from dataclasses import replace

import cv2
import numpy as np

from thermalens.imaging.anomalies.claims import Claims
from thermalens.imaging.anomalies.frame import MIN_AREA_PX, Anomaly, Frame, importance
from thermalens.imaging.anomalies.growth import Region, grow
from thermalens.imaging.anomalies.judging import evidence
from thermalens.imaging.anomalies.pyramid import Level, Seed, build_pyramid, find_seeds
from thermalens.imaging.anomalies.sky import Sky
from thermalens.imaging.contrast.figures import robust_peak
from thermalens.imaging.gaps import continue_into_gaps
from thermalens.imaging.geometry import window_around
from thermalens.imaging.noise import quantile
from thermalens.imaging.parts import component_at

MIN_SEED_STRENGTH = 3.0
MIN_SEED_SHARE = 0.2  # Of the least contrast: a seed sees only a part of its region's height.
# A search ends when this many seeds in a row, the best first, have come to nothing.
# A larger picture has room for more clutter, so it is given one more try for each so many pixels.
PATIENCE, SECOND_PATIENCE, PIXELS_A_TRY = 6, 3, 22_000
SECOND_LOOK_PX = 12_000
MAX_GUESTS, MAX_GUEST_SHARE = 2, 0.01  # Only under the first few small spots is a fainter host sought.
MIN_HIDING_SHARE = 0.05
AMPLE_EVIDENCE = 4.0  # More does not raise a finding's rank.


def find_patches(frame: Frame, sign: int, sky: Sky | None, claims: Claims) -> None:
    """Add the warm (`sign` 1) or cold (-1) patches of a frame to `claims`."""
    _try_seeds(frame, frame.levels, sign, sky, claims, PATIENCE + frame.values.size // PIXELS_A_TRY)
    if any(_stands_on_something(frame, anomaly) for anomaly in claims.anomalies[:MAX_GUESTS]):
        erased = continue_into_gaps(frame.values, ~claims.taken)
        levels = build_pyramid(erased, frame.valid, least_spread=frame.least_spread)
        _try_seeds(replace(frame, values=erased, levels=levels), levels, sign, sky, claims, SECOND_PATIENCE)
    # The sky and large anomalies hide faint neighbours on the coarse levels, so look again without them.
    known = claims.taken if sky is None else claims.taken | sky.mask_of(frame.levels[0].values)
    if MIN_HIDING_SHARE * known.size < np.count_nonzero(known) < known.size:
        _try_seeds(frame, _coarse_levels_without(frame, known), sign, sky, claims, SECOND_PATIENCE)


def _stands_on_something(frame: Frame, anomaly: Anomaly) -> bool:
    """Whether a strong spot lies on a wide, faint rise, which its own peak hides on every level."""
    if anomaly.area_px > MAX_GUEST_SHARE * frame.values.size:
        return False
    window, distance = anomaly.distances(anomaly.skirt_px + 3, frame.values.shape)
    foot = frame.values[window][(distance > anomaly.skirt_px) & (distance <= anomaly.skirt_px + 3)]
    coarse = frame.levels[min(2, len(frame.levels) - 1)]
    rise = anomaly.sign * (quantile(foot, 0.5) - quantile(coarse.values.ravel(), 0.5)) if foot.size else 0
    return max(frame.min_contrast, 3 * frame.noise) / 2 < rise < anomaly.contrast / 2


def _coarse_levels_without(frame: Frame, known: np.ndarray) -> list[Level]:
    start = next((level for level in frame.levels if level.values.size <= SECOND_LOOK_PX), frame.levels[-1])
    covered = cv2.dilate(np.ascontiguousarray(start.sample(known)).view(np.uint8), None).view(bool)
    # Not the level's own values, whose smoothing has spread the known regions further.
    values = np.ascontiguousarray(start.sample(cv2.blur(frame.values, (start.scale | 1,) * 2)))
    values, valid = continue_into_gaps(values, ~covered), start.valid & ~covered
    return build_pyramid(values, valid, least_spread=frame.least_spread, scale=start.scale)


def _try_seeds(
    frame: Frame, levels: list[Level], sign: int, sky: Sky | None, claims: Claims, patience: int
) -> None:
    min_strength, min_height = MIN_SEED_STRENGTH / frame.sensitivity, MIN_SEED_SHARE * frame.min_contrast
    patience = round(patience * max(frame.sensitivity, 1))
    failures, failures_by_level = 0, [0] * len(levels)
    for seed in find_seeds(levels, sign, min_strength=min_strength, min_height=min_height):
        scale, value = levels[seed.level].scale, float(levels[seed.level].values[seed.y, seed.x])
        x, y = seed.x * scale, seed.y * scale
        # Foliage on one level must not use up the tries of the others.
        level_spent = failures_by_level[seed.level] > 2 + patience // 6
        if level_spent or _belongs_to(claims.owner_at(x, y), seed, scale):
            continue
        if sky and sky.explains(value, value - sign * seed.height):
            continue
        region = grow(
            levels,
            seed,
            sign,
            claims.taken_beside(x, y),
            sensitivity=frame.sensitivity,
            min_peak=2 * min_height,
        )
        anomaly = _as_anomaly(frame, region, sign, sky) if region else None
        if anomaly and claims.is_new(anomaly):
            claims.add(anomaly)
            failures = failures_by_level[seed.level] = 0
            continue
        failures, failures_by_level[seed.level] = failures + 1, failures_by_level[seed.level] + 1
        if failures >= patience:
            return


def _belongs_to(owner: Anomaly | None, seed: Seed, scale: int) -> bool:
    """Whether a seed is the anomaly that it lies in: neither a strong spot on it nor a host around it."""
    if owner is None:
        return False
    size_px = owner.area_px / scale**2
    if size_px < 5:  # A host is higher than what is left of the anomaly at so coarse a level.
        return seed.height < owner.contrast * size_px / 4
    is_corner = seed.evenness < 3.5
    return size_px < 100 or is_corner or seed.height < 0.3 * owner.contrast


def _as_anomaly(frame: Frame, region: Region, sign: int, sky: Sky | None) -> Anomaly | None:
    """Judge a region, and measure and outline it at full size."""
    weight = min(evidence(frame, region), AMPLE_EVIDENCE)
    if weight < 1:
        return None
    scale = region.level.scale
    window = window_around(tuple(scale * side for side in region.box), 2 * scale, frame.values.shape)
    values = frame.values[window]
    top, left = (
        scale * coarse.start - fine.start for coarse, fine in zip(region.window, window, strict=True)
    )
    enlarging, size = np.array([[scale, 0, left], [0, scale, top]], float), values.shape[::-1]
    surface = cv2.warpAffine(region.surround.surface, enlarging, size, borderMode=cv2.BORDER_REPLICATE)
    rough = cv2.warpAffine(region.own.view(np.uint8), enlarging, size).view(bool)
    rise = sign * (values - surface)
    peak, (x, y) = robust_peak(rise, rough, frame.noise)
    if peak <= frame.min_contrast or (sky and sky.explains(surface[y, x] + sign * peak, surface[y, x])):
        return None
    # Smooth no more than keeps the outline whole: until the noise is a twentieth of the peak.
    smooth = cv2.GaussianBlur(rise, (0, 0), min(max(0.55, 6 * frame.noise / peak), 3 * scale))
    mask = component_at(smooth >= min(peak / 2, smooth[rough].max() / 2, smooth[y, x]), (x, y))
    if np.count_nonzero(mask) < MIN_AREA_PX:
        mask = rough
    rank = importance(peak * weight**0.5, region.area_share, region.sprawl)
    return Anomaly(window, mask, sign, peak, rank, skirt_px=int(0.9 * region.edge_px * scale) + 1)
