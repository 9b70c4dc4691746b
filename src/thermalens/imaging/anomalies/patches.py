"""Patches: regions that stand out from a smooth surround."""

import math

import cv2
import numpy as np

from thermalens.imaging.anomalies.claims import Claims
from thermalens.imaging.anomalies.frame import MIN_AREA_PX, Anomaly, Frame, importance
from thermalens.imaging.anomalies.growth import Region, grow
from thermalens.imaging.anomalies.pyramid import Level, Seed, build_pyramid, find_seeds
from thermalens.imaging.anomalies.sky import Sky
from thermalens.imaging.contrast import robust_peak
from thermalens.imaging.surround import component_at, continue_into_gaps, sprawl, window_around

MIN_SEED_STRENGTH = 3.0
SECOND_LOOK_PX = 12_000
MIN_HIDING_SHARE = 0.05
SECOND_PATIENCE = 3
PATIENCE = 10  # The search ends when this many seeds in a row, the best first, have come to nothing.
MAX_LOPSIDEDNESS = 6.0  # Beyond it one side is no edge at all: the region is a corner of something larger.
MAX_OPEN_SPRAWL = 1.6  # A longer region that leaves the picture is a pipe, a beam or a cable.
LEAST_CLUTTER = 0.4  # Of the level's spread: a ring of few pixels can be calm by chance.
# The significance that a region needs falls with its share of the frame, since noise and texture have
# fewer chances to make a large one. With degrees, the least contrast already keeps most specks out.
LEAST_SIGNIFICANCE = 6.0
SPECK_SIGNIFICANCE = {True: 14.0, False: 20.0}
SPECK_SHARE = 0.001
MAX_BUSY_FACTOR = 2.2
DOME_SIGNIFICANCE = 11.0  # Of a region that is large and soft, as uneven heating is.
DOME_SHARE = 0.03


def needed_significance(frame: Frame, area_share: float) -> float:
    """The peak over the surround's clutter at which a region of this size becomes a finding."""
    needed = min(max(2.2 * area_share**-0.3, LEAST_SIGNIFICANCE), SPECK_SIGNIFICANCE[frame.in_degrees])
    if area_share < SPECK_SHARE:  # A busy scene is full of specks that are no defects.
        needed *= min(frame.levels[0].busyness, MAX_BUSY_FACTOR)
    return needed / frame.sensitivity


def find_patches(frame: Frame, sign: int, sky: Sky | None, claims: Claims) -> None:
    """Add the warm (`sign` 1) or cold (-1) patches of a frame to `claims`."""
    _try_seeds(frame, frame.levels, sign, sky, claims, PATIENCE)
    # The sky and large anomalies hide faint neighbours on the coarse levels, so look again without them.
    known = claims.taken if sky is None else claims.taken | sky.mask_of(frame.levels[0].values)
    if MIN_HIDING_SHARE * known.size < np.count_nonzero(known) < known.size:
        _try_seeds(frame, _levels_without(frame, known), sign, sky, claims, SECOND_PATIENCE)


def _levels_without(frame: Frame, known: np.ndarray) -> list[Level]:
    start = next((level for level in frame.levels if level.values.size <= SECOND_LOOK_PX), frame.levels[-1])
    covered = cv2.dilate(np.ascontiguousarray(start.sample(known)).view(np.uint8), None).view(bool)
    # At a pixel that is not smoothed yet, a strong neighbour's skirt is no wider than it really is.
    values = start.sample(cv2.blur(frame.values, (start.scale | 1,) * 2))
    values, valid = continue_into_gaps(np.ascontiguousarray(values), ~covered), start.valid & ~covered
    return build_pyramid(values, valid, least_spread=frame.least_spread, scale=start.scale)


def _try_seeds(
    frame: Frame, levels: list[Level], sign: int, sky: Sky | None, claims: Claims, patience: int
) -> None:
    min_strength = MIN_SEED_STRENGTH / frame.sensitivity
    failures = 0
    for seed in find_seeds(levels, sign, min_strength=min_strength, min_height=0.2 * frame.min_contrast):
        scale, value = levels[seed.level].scale, float(levels[seed.level].values[seed.y, seed.x])
        x, y = seed.x * scale, seed.y * scale
        if _belongs_to(claims.owner_at(x, y), seed, scale) or (
            sky and sky.explains(value, value - sign * seed.height)
        ):
            continue
        region = grow(levels, seed, sign, claims.taken_beside(x, y), sensitivity=frame.sensitivity)
        anomaly = _judge(frame, region, sign, sky) if region else None
        if anomaly and claims.is_new(anomaly):
            claims.add(anomaly)
            failures = 0
        elif (failures := failures + 1) >= patience * max(frame.sensitivity, 1):
            return


def _belongs_to(owner: Anomaly | None, seed: Seed, scale: int) -> bool:
    """Whether a seed is the anomaly that it lies in: neither a strong spot on it nor a host around it."""
    if owner is None:
        return False
    size_px = owner.area_px / scale**2
    if size_px < 5:  # A host is higher than what is left of the anomaly at so coarse a level.
        return seed.height < owner.contrast * size_px / 4
    return size_px < 100 or seed.height < 0.3 * owner.contrast or seed.evenness < 3.5


def _judge(frame: Frame, region: Region, sign: int, sky: Sky | None) -> Anomaly | None:
    length = sprawl(region.perimeter_px, region.area_px)
    if region.lopsidedness > MAX_LOPSIDEDNESS or (region.open_share and length > MAX_OPEN_SPRAWL):
        return None
    share = region.area_px / region.level.values.size
    needed = needed_significance(frame, share)
    if (
        region.area_px * region.level.scale**2 > DOME_SHARE * math.prod(frame.shape)
        and region.edge_px > region.half_width_px
    ):
        needed = DOME_SIGNIFICANCE / frame.sensitivity
    if region.open_share:
        needed *= 1.5 + 3 * region.open_share
    significance = region.peak / max(region.surround.clutter, LEAST_CLUTTER * region.level.spread)
    significance /= _averaging(frame, region)
    if significance < needed or region.peak < 0.4 * frame.min_contrast:
        return None
    return _outline(
        frame, region, sign, sky, weight=importance(min(significance / needed, 4) ** 0.5, share, length)
    )


def _averaging(frame: Frame, region: Region) -> float:
    """The share of the ring's clutter that is left over the region's width: noise averages out, texture not."""
    spreads = [level.spread for level in frame.levels if level.scale >= region.level.scale][:2]
    octaves = min(max(math.log2(region.half_width_px / 1.5), 0), 1)
    return min(max(spreads[-1] / spreads[0], 0.55), 1) ** octaves


def _outline(frame: Frame, region: Region, sign: int, sky: Sky | None, *, weight: float) -> Anomaly | None:
    """Measure and outline a region at full size."""
    scale = region.level.scale
    window = window_around(tuple(scale * side for side in region.box), 2 * scale, frame.values.shape)
    values = frame.values[window]
    top, left = (
        scale * coarse.start - fine.start for coarse, fine in zip(region.window, window, strict=True)
    )
    enlarging, size = np.array([[scale, 0, left], [0, scale, top]], float), values.shape[::-1]
    surface = cv2.warpAffine(region.surround.surface, enlarging, size, borderMode=cv2.BORDER_REPLICATE)
    rough = cv2.warpAffine(region.summit.view(np.uint8), enlarging, size).view(bool)
    rise = sign * (values - surface)
    peak, (x, y) = robust_peak(rise, rough, frame.noise)
    if peak <= frame.min_contrast or (sky and sky.explains(surface[y, x] + sign * peak, surface[y, x])):
        return None
    if _is_one_pixel(rise, x, y):
        return None
    # Smooth no more than keeps the outline whole: until the noise is a twentieth of the peak.
    smooth = cv2.GaussianBlur(rise, (0, 0), max(0.55, 6 * frame.noise / peak))
    mask = component_at(smooth >= min(peak, smooth[rough].max()) / 2, (x, y))
    if np.count_nonzero(mask) < MIN_AREA_PX:  # The least spot that can be shown.
        mask = rough
    return Anomaly(window, mask, sign, peak, weight * peak, int(0.9 * region.edge_px * scale) + 1)


def _is_one_pixel(rise: np.ndarray, x: int, y: int) -> bool:
    """Optics spread any real spot over its neighbours, so one that they do not share is a bad pixel."""
    around = rise[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
    second, first = np.sort(around, axis=None)[-2:]
    return bool(second < 0.2 * first)
