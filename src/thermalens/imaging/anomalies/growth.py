"""Growing a seed into a region outlined at half its peak, against a surround that is fitted as it grows."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.imaging.anomalies.pyramid import Level, Seed
from thermalens.imaging.contrast.surround import Surround, edge_widths, fit_surround, ring_limits
from thermalens.imaging.geometry import Window, window_around
from thermalens.imaging.noise import quantile
from thermalens.imaging.parts import component_at, distance_from, is_closed, rim_of, sprawl

# The peak over the ring's clutter that a region must have reached after each pass, to be given another.
HOPE = (1.7, 3.2, 3.8, 4.2, 4.5, 4.5)
FIRST_REACH_PX = 40  # The first pass looks far, so that a strip is found whole from one of its ends.
SETTLED = 0.85  # The overlap of two passes at which a region has stopped changing.
MAX_HALF_WIDTH_PX = 7  # A wider region moves to the next level.
MIN_WORKING_SIDE_PX = 24  # On a smaller level, a large region leaves no room for its ring.
MAX_OPEN_SHARE = 0.42  # A disc that the frame cuts in half has 0.39 of its outline there; the sky has more.
MAX_AREA_SHARE = 0.5
# What differs from a region's rim by more than the region does, and by far more than noise, is another
# material, unless that leaves too little of the ring.
FOREIGN_CONTRASTS, FOREIGN_SPREADS, MIN_OWN_SHARE = 1.2, 40, 0.35


@dataclass(frozen=True, eq=False)
class Region:
    """A region within a window of one level of the pyramid. Lengths are in that level's pixels."""

    level: Level
    window: Window
    mask: np.ndarray
    surround: Surround
    own: np.ndarray  # The part of the mask that no other region holds.
    peak: float  # Positive for cold regions too.
    edge_px: float  # The usual width of its edge.
    lopsidedness: float  # How many times as wide as its sharp side its soft side is.
    open_share: float  # How much of the outline is the end of the picture, not an edge in it.
    perimeter_px: int
    area_px: int

    @property
    def area_share(self) -> float:
        return self.area_px / self.level.values.size

    @property
    def sprawl(self) -> float:
        return sprawl(self.perimeter_px, self.area_px)

    @property
    def half_width_px(self) -> float:
        """A disc's radius; for a long strip, nearly its width."""
        return 2 * self.area_px / (self.perimeter_px + 2)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height within the level."""
        x, y, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return x + self.window[1].start, y + self.window[0].start, width, height

    def on_level(self) -> np.ndarray:
        """The mask at the size of the whole level."""
        mask = np.zeros(self.level.values.shape, bool)
        mask[self.window] = self.mask
        return mask


def grow(
    levels: list[Level], seed: Seed, sign: int, taken: np.ndarray, *, sensitivity: float, min_peak: float
) -> Region | None:
    """The region that `seed` belongs to; None if it runs away, fades or never settles.

    `taken` marks, at full size, what belongs to other regions and so is neither surround nor peak.
    """
    index = max(seed.level - 1, 0)
    while index and min(levels[index].values.shape) < MIN_WORKING_SIDE_PX:
        index -= 1
    scale = 2 ** (seed.level - index)
    mask = np.zeros(levels[index].values.shape, bool)
    cv2.circle(mask.view(np.uint8), (seed.x * scale, seed.y * scale), scale, 1, -1)
    edge_px = 3.0 * scale
    for done, hope in enumerate(HOPE):
        region = _regrow(levels[index], mask, taken, sign, edge_px, first=done == 0)
        if (
            region is None
            or region.peak < min_peak
            or region.peak * sensitivity < hope * region.surround.clutter
        ):
            return None
        before = mask[region.window]
        shared_px, either_px = np.count_nonzero(before & region.mask), np.count_nonzero(before | region.mask)
        if done and shared_px >= SETTLED * either_px:
            return region
        mask, edge_px, half_width_px = region.on_level(), region.edge_px, region.half_width_px
        while half_width_px > MAX_HALF_WIDTH_PX and min(mask.shape) >= 2 * MIN_WORKING_SIDE_PX:
            index, mask = index + 1, mask[::2, ::2].copy()
            edge_px, half_width_px = edge_px / 2, half_width_px / 2
    return None


def _regrow(
    level: Level, mask: np.ndarray, taken: np.ndarray, sign: int, edge_px: float, *, first: bool
) -> Region | None:
    """Fit the surround of `mask`, and outline what rises from it at half the peak."""
    near, far = ring_limits(int(np.count_nonzero(mask)), edge_px)
    box = cv2.boundingRect(mask.view(np.uint8))
    window = window_around(box, FIRST_REACH_PX if first else int(far) + 1, mask.shape)
    values, valid, mask = level.values[window], level.valid[window], mask[window]
    free = valid & ~level.sample(taken)[window]
    distance = distance_from(mask)
    ring = free & (distance > near) & (distance <= far)
    ring = _own_material(values, ring, ring & (distance <= near + 1.5), mask, sign, level.spread)
    surround = fit_surround(values, ring, curved=not first)
    if surround is None:
        return None
    rise = values - surround.surface if sign > 0 else surround.surface - values
    _, peak, _, place = cv2.minMaxLoc(rise, (mask & free).view(np.uint8))
    if peak <= 0:
        return None
    mask = component_at((rise >= peak / 2) & valid, place)
    area, outline = int(np.count_nonzero(mask)), rim_of(mask)
    closed = is_closed(outline, valid)
    open_share = 1 - np.count_nonzero(closed) / len(outline)
    if open_share > MAX_OPEN_SHARE or area > MAX_AREA_SHARE * level.values.size:
        return None
    if open_share and not first and _passes_through(closed):
        return None
    widths = edge_widths(rise, outline[closed], peak)
    sharp, usual, soft = widths[[len(widths) // 7, len(widths) // 2, -1 - len(widths) // 7]].tolist()
    return Region(
        level, window, mask, surround, mask & free, peak, usual, soft / sharp, open_share, len(outline), area
    )


def _own_material(
    values: np.ndarray, ring: np.ndarray, rim: np.ndarray, mask: np.ndarray, sign: int, spread: float
) -> np.ndarray:
    """A ring without what lies beyond the region's own surface, such as the ground under a pipe."""
    samples = values[rim]
    if samples.size == 0:
        return ring
    level = quantile(samples, 0.5)
    contrast = max(sign * (extreme - level) for extreme in cv2.minMaxLoc(values, mask.view(np.uint8))[:2])
    own = ring & (np.abs(values - level) < max(FOREIGN_CONTRASTS * contrast, FOREIGN_SPREADS * spread))
    return own if np.count_nonzero(own) > MIN_OWN_SHARE * np.count_nonzero(ring) else ring


def _passes_through(closed: np.ndarray) -> bool:
    """Whether an outline has two long sides between open ends, as a band has that crosses the picture."""
    ends = np.flatnonzero(~closed)
    sides = np.diff(ends, append=ends[0] + len(closed))
    return int(np.count_nonzero(sides > 0.2 * len(closed))) >= 2
