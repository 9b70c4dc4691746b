"""Surface or subsurface: whether the photo shows a mark of the same place and shape as a thermal region."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.surround import MAD_TO_SIGMA, distance_from, outline_of, quantile, window_around

Depth = Literal["surface", "subsurface", "unknown"]

MAX_SHIFT_PX = 5  # The misalignment that is forgiven, in thermal pixels.
WORKING_HALF_WIDTH_PX = 6
MIN_SEEN_SHARE = 0.7
DARK_LEVEL, GLARE_LEVEL = 28, 252
RING_SAMPLES = 96
# A look is ordinary if this share of the ring has it: a pipe, a lane marking or a shadow that passes through.
ORDINARY_SHARE = 0.07
# The least spread of lightness, two colour axes and log roughness: JPEG and the eye resolve no finer.
LEAST_SPREAD = np.array([0.7, 0.7, 0.7, 0.07], np.float32)
MIN_COHERENCE = 0.4
MIN_LIKENESS = 0.8  # The cosine between two looks at which they belong to one mark.
MIN_STRENGTH = 2.6
MIN_OVERLAP = 0.48


@dataclass(frozen=True)
class Verdict:
    """Where the cause of a finding lies, and one sentence that says why."""

    depth: Depth
    evidence: str
    score: float  # From 0 to 1: how well the photo's best mark matches. 0.5 or more is "surface".


@dataclass(frozen=True)
class _Mark:
    strength: float  # How unlike its surround it looks, in standard deviations of the ground's own texture.
    overlap: float  # Its intersection over union with the region.
    look: str


def judge_depth(region: np.ndarray, photo: np.ndarray, *, valid: np.ndarray | None = None) -> Verdict:
    """Judge a bool (H, W) region by a uint8 (H, W, 3) RGB photo that is warped onto the same grid.

    `valid` marks the pixels that the photo reaches.
    """
    region = np.asarray(region) != 0
    if region.ndim != 2 or np.shape(photo) != (*region.shape, 3) or photo.dtype != np.uint8:
        raise UsageError(
            f"A region of {region.shape} needs a uint8 RGB photo of its size, not {np.shape(photo)}."
        )
    if not region.any():
        raise UsageError("The region to judge is empty.")
    box, area_px = cv2.boundingRect(region.view(np.uint8)), np.count_nonzero(region)
    half_width_px = 2 * area_px / (len(outline_of(region)) + 2)
    window = window_around(box, int(_ring_px(half_width_px, MAX_SHIFT_PX)[1]) + 1, region.shape)
    region, photo = region[window], photo[window]
    seen = np.ones(region.shape, bool) if valid is None else valid[window] != 0
    if seen[region].mean() < MIN_SEEN_SHARE:
        return Verdict("unknown", "The photo does not cover this place.", 0.0)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)[seen]
    if quantile(grey, 0.95) < DARK_LEVEL:
        return Verdict("unknown", "The photo is too dark here to show a mark.", 0.0)
    if quantile(grey, 0.05) > GLARE_LEVEL:
        return Verdict("unknown", "The photo is overexposed here.", 0.0)
    mark = _best_mark(region, photo, seen, half_width_px)
    if mark is None:
        return Verdict("unknown", "The photo shows too little around this place to compare it with.", 0.0)
    return _verdict(mark)


def _verdict(mark: _Mark) -> Verdict:
    match = min(mark.strength / MIN_STRENGTH, mark.overlap / MIN_OVERLAP)
    score = round(min(float(match) / 2, 1.0), 3)
    if match >= 1:
        evidence = (
            f"The photo shows a {mark.look} mark of the same place and shape ({mark.overlap:.0%} overlap)."
        )
        return Verdict("surface", evidence, score)
    if mark.strength >= MIN_STRENGTH:
        evidence = f"A {mark.look} mark in the photo has another shape ({mark.overlap:.0%} overlap)."
        return Verdict("subsurface", evidence, score)
    return Verdict(
        "subsurface", "The photo shows no mark here: the surface looks like that beside it.", score
    )


def _ring_px(half_width_px: float, shift_px: float) -> tuple[float, float]:
    """Where the surround begins and ends: clear of a mark that is misaligned or has a soft edge."""
    near = shift_px + 0.4 * half_width_px + 1
    return near, near + 1.2 * half_width_px + 4


def _best_mark(region: np.ndarray, photo: np.ndarray, seen: np.ndarray, half_width_px: float) -> _Mark | None:
    step = max(half_width_px / WORKING_HALF_WIDTH_PX, 1.0)
    size = max(round(region.shape[1] / step), 1), max(round(region.shape[0] / step), 1)
    region = cv2.resize(region.astype(np.float32), size, interpolation=cv2.INTER_AREA) >= 0.5
    seen = cv2.resize(seen.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.99
    half_width_px, shift_px = half_width_px / step, MAX_SHIFT_PX / step
    seen = cv2.erode(seen.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    distance, (near, far) = distance_from(region), _ring_px(half_width_px, shift_px)
    ring = seen & (distance > near) & (distance <= far)
    if np.count_nonzero(ring) < RING_SAMPLES / 2 or not (region & seen).any():
        return None
    looks = _without_lines(_looks(photo, size, half_width_px), seen & (distance > near))
    looks = _standardised(looks, ring, lag_px=max(round(half_width_px), 2))
    strangeness = _strangeness(looks, ring, seen & (distance <= (near + far) / 2))
    region = _shifted_onto(strangeness, region, int(shift_px + 1)) & seen
    if not region.any():
        return None
    strength = quantile(strangeness[region], 0.6)
    looks -= np.median(looks[ring], axis=0)
    own = looks[region].mean(axis=0)
    alike = looks @ own > MIN_LIKENESS * np.linalg.norm(looks, axis=2) * np.linalg.norm(own)
    marked = (strangeness > strength / 2) & (region | alike)
    # Threads of strangeness, along edges and cracks, are no part of a mark as wide as the region.
    thread = np.ones((3, 3) if half_width_px > 3 else (1, 1), np.uint8)
    marked = cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_OPEN, thread).view(bool)
    parts = cv2.connectedComponents(marked.view(np.uint8))[1]
    marked &= np.isin(parts, parts[region])
    overlap = np.count_nonzero(marked & region) / np.count_nonzero(marked | region)
    return _Mark(strength, overlap, _in_words(own))


def _looks(photo: np.ndarray, size: tuple[int, int], half_width_px: float) -> np.ndarray:
    """Lightness, colour and roughness as (h, w, 4), without the grain and the cracks of the ground."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grain = cv2.resize(np.abs(grey - cv2.blur(grey, (5, 5))), size, interpolation=cv2.INTER_AREA)
    colour = cv2.resize(photo, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    colour = cv2.cvtColor(colour, cv2.COLOR_RGB2YCrCb) * np.float32([0.4, 0.7, 0.7])
    side = 5 if half_width_px > 4.5 else 3
    roughness = np.log(cv2.medianBlur(grain, 5) + 1)
    looks = np.dstack([cv2.medianBlur(colour, side), roughness])
    return cv2.GaussianBlur(looks, (0, 0), max(half_width_px / 6, 0.5))


def _without_lines(looks: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Take out what runs straight through the window, if anything does: a pipe's shading, a kerb, a lane."""
    lightness = np.ascontiguousarray(looks[..., 0])
    dx, dy = cv2.Scharr(lightness, -1, 1, 0)[outside], cv2.Scharr(lightness, -1, 0, 1)[outside]
    # With angles times four, seams and posts that cross at right angles agree with the lines they cross.
    doubled = (dx + 1j * dy) ** 2
    fourfold = (doubled**2 / (np.abs(doubled) + 1e-9)).sum()
    if abs(fourfold) <= MIN_COHERENCE * np.abs(doubled).sum():
        return looks
    angle = np.angle(fourfold) / 4
    choices = (_off_lines(looks, outside, angle + turn) for turn in (0, np.pi / 2))
    return min(choices, key=lambda rest: np.sqrt(np.abs(rest[..., :3])).sum())


def _off_lines(looks: np.ndarray, outside: np.ndarray, angle: float) -> np.ndarray:
    """How each pixel differs from the `outside` pixels on its line. The lines' normal points to `angle`."""
    rows, columns = np.indices(outside.shape)
    across = columns * np.cos(angle) + rows * np.sin(angle)
    lines = np.rint(across[outside])
    places, counts = np.unique(lines, return_counts=True)
    middles = np.cumsum(counts) - (counts + 1) // 2
    medians = [channel[np.lexsort((channel, lines))[middles]] for channel in looks[outside].T]
    usual = np.dstack([np.interp(across, places, median) for median in medians]).astype(np.float32)
    # No edge is quite straight, so forgive as much as the lines themselves change within a pixel or so.
    slack = cv2.morphologyEx(usual, cv2.MORPH_GRADIENT, None) / 2
    return looks - np.clip(looks, usual - slack, usual + slack)


def _standardised(looks: np.ndarray, ring: np.ndarray, *, lag_px: int) -> np.ndarray:
    """Take out the slope of the light, and divide by how much the ring varies over `lag_px`."""
    changes = []
    for axis in (0, 1):
        along, inside = np.moveaxis(looks, axis, 0), np.moveaxis(ring, axis, 0)
        steps = (along[lag_px:] - along[:-lag_px])[inside[lag_px:] & inside[:-lag_px]]
        steps = steps[:: len(steps) // 200 + 1] if len(steps) else np.zeros((1, 4), np.float32)
        slope = np.sort(steps, axis=0)[len(steps) // 2]
        changes.append(np.sort(np.abs(steps - slope), axis=0)[len(steps) // 2])
        along = along - np.arange(len(along), dtype=np.float32)[:, None, None] * slope / lag_px
        looks = np.moveaxis(along, 0, axis)
    spread = MAD_TO_SIGMA / np.sqrt(2) * np.sqrt(changes[0] * changes[1])
    return looks / np.hypot(spread, LEAST_SPREAD).astype(np.float32)


def _strangeness(looks: np.ndarray, ring: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """How far the look of each `wanted` pixel is from the looks that are ordinary in the ring."""
    ordinary = looks[ring]
    ordinary = ordinary[np.linspace(0, len(ordinary) - 1, RING_SAMPLES).astype(int)]
    asked, ordinary = looks[wanted] - ordinary[0], ordinary - ordinary[0]
    squared = (ordinary**2).sum(axis=1) - 2 * asked @ ordinary.T
    rank = int(ORDINARY_SHARE * RING_SAMPLES)
    strangeness = np.zeros(ring.shape, np.float32)
    strangeness[wanted] = np.sqrt(
        np.maximum(np.partition(squared, rank)[:, rank] + (asked**2).sum(axis=1), 0)
    )
    return strangeness


def _shifted_onto(strangeness: np.ndarray, region: np.ndarray, reach_px: int) -> np.ndarray:
    """The region, moved by up to `reach_px` to where it covers the most that is strange."""
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    padded = cv2.copyMakeBorder(np.sqrt(strangeness), *[reach_px] * 4, cv2.BORDER_CONSTANT, value=0)
    searched = padded[y : y + height + 2 * reach_px, x : x + width + 2 * reach_px]
    shape = region[y : y + height, x : x + width].astype(np.float32)
    right, down = cv2.minMaxLoc(cv2.matchTemplate(searched, shape, cv2.TM_CCORR))[3]
    moving = np.array([[1, 0, right - reach_px], [0, 1, down - reach_px]], float)
    return cv2.warpAffine(region.view(np.uint8), moving, region.shape[::-1]).view(bool)


def _in_words(difference: np.ndarray) -> str:
    lightness, *colour, roughness = difference.tolist()
    sizes = {
        "lighter" if lightness > 0 else "darker": abs(lightness),
        "coloured": float(np.hypot(*colour)),
        "rougher" if roughness > 0 else "smoother": abs(roughness),
    }
    return max(sizes, key=sizes.__getitem__)
