"""A region's contrast: its peak, robust to noise, against its own surround."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.checks import usable_pixels
from thermalens.imaging.contrast.carrier import carrier_samples
from thermalens.imaging.contrast.surround import Surround, edge_widths, fit_surround, ring_limits
from thermalens.imaging.geometry import window_around
from thermalens.imaging.noise import mend, noise_level, quantile
from thermalens.imaging.parts import distance_from, rim_of

UNEVEN_SHARE = 0.15  # Of the contrast. A ring that departs further from its surface holds two things.
GUEST_SKIRT_PX = 3  # Beyond a spot's own radius.
FIT_RADIUS_PX = 10  # A larger region's surround is fitted on a reduced copy.


@dataclass(frozen=True)
class RegionFigures:
    """One region, in the unit of its picture. What cannot be measured is NaN."""

    minimum: float
    mean: float
    maximum: float
    surround: float  # What sound surface would read at the region's peak.
    contrast: float  # The peak above the surround; negative for a cold region.
    significance: float  # The size of the contrast over the spread of the surround.


def robust_peak(rise: np.ndarray, region: np.ndarray, noise: float) -> tuple[float, tuple[int, int]]:
    """The height and the (x, y) of the peak of `rise` within a bool mask.

    The highest pixel of a wide plateau overstates it by three or four times the noise, and smoothing
    flattens a small spot. So smooth step by step, and keep the peak that is surest after allowing for
    the noise that is left.
    """
    mask, count = region.view(np.uint8), np.count_nonzero(region)
    surest, peak = -np.inf, (0.0, (0, 0))
    for side in (1, 3, 5, 9, 17):
        if side > 1 and (3 * side**2 > count or noise / side < 0.003 * surest):
            break
        _, height, _, place = cv2.minMaxLoc(cv2.blur(rise, (side, side)), mask)
        luck = noise / side * np.sqrt(2 * np.log(count / side**2))
        if height - 1.5 * luck > surest:
            surest, peak = height - 1.5 * luck, (height - luck / 2, place)
    return peak


def measure_regions(
    values: np.ndarray, labels: np.ndarray, roi: np.ndarray | None = None
) -> list[RegionFigures]:
    """The figures of regions 1 to N of any (H, W) label picture, in order.

    A region's surround is a ring of pixels inside `roi`, clear of its skirt and of other regions.
    """
    values, valid = usable_pixels(values, roi)
    if np.shape(labels) != values.shape:
        raise UsageError(f"The labels have shape {np.shape(labels)} but the thermogram has {values.shape}.")
    noise = noise_level(np.where(valid, values, np.nan))
    filled = mend(values, valid, noise)
    return [
        _measure(filled, valid, (labels == label) & valid, labels, noise)
        for label in range(1, int(labels.max()) + 1)
    ]


def _measure(
    filled: np.ndarray, valid: np.ndarray, region: np.ndarray, labels: np.ndarray, noise: float
) -> RegionFigures:
    """The figures of one bool region of a picture whose gaps have been filled."""
    area = np.count_nonzero(region)
    if area == 0:
        return RegionFigures(*[np.nan] * 6)
    radius = np.sqrt(area / np.pi)
    window = window_around(cv2.boundingRect(region.view(np.uint8)), int(3 * radius) + 10, region.shape)
    values, region, labels = filled[window], region[window], labels[window]
    own = _clear_of_guests(region, labels)
    inside = values[own]
    plain = float(inside.min()), float(inside.mean(dtype=np.float64)), float(inside.max())
    sound = valid[window] & ~region & np.isin(labels, [0, _host(region, labels)])
    surround = _sound_surface(values, region, sound, max(int(radius / FIT_RADIUS_PX), 1))
    if surround is None:
        return RegionFigures(*plain, np.nan, np.nan, np.nan)
    surface, clutter = surround.surface, surround.clutter
    sign, peak, (x, y) = _peak(values, surface, own, noise)
    if surround.upper_clutter > max(UNEVEN_SHARE * peak, 2 * noise):
        # Where the ring misleads, its surface may put the peak in the wrong place: use the region's heart.
        depth = distance_from(~region)
        heart = cv2.minMaxLoc(depth)[3]
        carrier = carrier_samples(cv2.blur(values, (3, 3)), region, sound, heart, float(surface[heart[::-1]]))
        if carrier is not None:
            surface, clutter = np.full_like(surface, carrier.mean()), float(carrier.std())
        # Near its outline the region may already blur into the backdrop.
        sign, peak, (x, y) = _peak(values, surface, own & (depth >= 0.45 * depth[own].max()), noise)
    spread = max(clutter, noise / radius, 1e-3 * abs(peak), 1e-12)
    return RegionFigures(*plain, float(surface[y, x]), float(sign * peak), float(abs(peak) / spread))


def _peak(
    values: np.ndarray, surface: np.ndarray, region: np.ndarray, noise: float
) -> tuple[int, float, tuple[int, int]]:
    """A region's sign, and the height and place of its peak."""
    rise = values - surface
    sign = 1 if rise[region].mean() >= 0 else -1
    return sign, *robust_peak(sign * rise, region, noise)


def _clear_of_guests(region: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A region less the skirts of the smaller ones that lie on it, which have figures of their own."""
    own = region
    for label in np.unique(labels[(cv2.dilate(region.view(np.uint8), None) > 0) & ~region]):
        guest = labels == label
        if label and _host(guest, labels) == labels[region][0]:
            own = own & (distance_from(guest) > GUEST_SKIRT_PX + np.sqrt(np.count_nonzero(guest) / np.pi))
    return own if own.any() else region


def _host(region: np.ndarray, labels: np.ndarray) -> int:
    """The label of the larger region that this one lies within, or 0."""
    border = labels[(cv2.dilate(region.view(np.uint8), None) > 0) & ~region]
    host = int(quantile(border, 0.5)) if border.size else 0
    return host if np.count_nonzero(labels == host) > np.count_nonzero(region) else 0


def _sound_surface(values: np.ndarray, region: np.ndarray, sound: np.ndarray, step: int) -> Surround | None:
    """The surround, fitted on a copy that is `step` times smaller."""
    size = max(values.shape[1] // step, 1), max(values.shape[0] // step, 1)
    small = cv2.blur(cv2.resize(values, size, interpolation=cv2.INTER_AREA), (3, 3))
    cover = cv2.resize(region.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    region = cover >= cover.max() / 2
    sound = cv2.resize(sound.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.99
    distance, area, edge_px = distance_from(region), int(np.count_nonzero(region)), 3.0
    surround = None
    for curved in (False, True):  # The first fit shows how soft the edge is, and so where the ring belongs.
        near, far = ring_limits(area, edge_px)
        ring = sound & (distance > near) & (distance <= far)
        surround = fit_surround(small, ring, curved=curved) or surround
        if surround is None:
            return None
        rise = small - surround.surface
        widths = edge_widths(rise, rim_of(region), float(np.abs(rise[region]).max()) + 1e-12)
        edge_px = min(quantile(widths, 0.5), 1.6 * np.sqrt(area / np.pi) + 1)
    assert surround is not None
    return Surround(cv2.resize(surround.surface, values.shape[::-1]), surround.residuals)
