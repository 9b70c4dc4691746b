"""A thermogram at every scale, and the places in it that may be defects."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from thermalens.imaging.noise import MAD_TO_SIGMA, quantile

MIN_SIDE_PX = 6
STRIPE_BANDS = 15
REACH_PX = 3  # How far a pixel looks to either side. With a level an octave, this leaves no size out.
MIN_EVENNESS = 1.1  # A bend in an edge scores less; the end of a strip about 2.
CALM_SPREAD = 0.3  # Of the level's spread: a road can be this much calmer than a frame that is half verge.
MAX_SEEDS_A_LEVEL = 500
SPREAD_SAMPLES = 4000
HEIGHT_OVER_DETAIL = 1.2  # In noise, a seed's height varies this much more than a pixel against its 7x7 mean.
# On a level of few pixels the defects themselves inflate the spread, so it is held to a slow growth.
FEW_PIXELS = 2000
SPREAD_GROWTH = 1.35

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CIRCLE = np.round(4.2 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])).astype(int)
_PLANE = np.column_stack([_CIRCLE, np.ones(len(_CIRCLE))])
_OFF_PLANE = np.eye(len(_CIRCLE)) - _PLANE @ np.linalg.pinv(_PLANE)


@dataclass(frozen=True, eq=False)
class Level:
    """The picture reduced by `scale`. Its pixel (x, y) lies at scale * (x, y) of the full picture."""

    values: np.ndarray  # float32, smoothed and without gaps.
    valid: np.ndarray
    spread: float  # The usual standard deviation of a pixel against its neighbours, at this scale.
    busyness: float  # 1 where all is noise; 3 or more among foliage, lattices and streets.
    scale: int

    def sample(self, full: np.ndarray) -> np.ndarray:
        """A view of a full-size picture at this level's pixels."""
        return full[:: self.scale, :: self.scale]


class Seed(NamedTuple):
    """A pixel of one level that stands above its neighbours in every direction."""

    promise: float  # Orders the search: high for a strong seed with even ground all round it.
    evenness: float  # Its height over the unevenness of a circle round it.
    height: float
    level: int
    x: int
    y: int


def remove_stripes(values: np.ndarray) -> np.ndarray:
    """Take out the offsets of single columns, which uncooled sensors have."""
    if min(values.shape) < 2 * STRIPE_BANDS:
        return values
    bands = cv2.resize(values, (values.shape[1], STRIPE_BANDS), interpolation=cv2.INTER_AREA)
    detail = np.sort(bands - cv2.GaussianBlur(bands, (17, 1), 3, borderType=cv2.BORDER_REPLICATE), axis=0)
    low, stripes, high = detail[[STRIPE_BANDS // 4, STRIPE_BANDS // 2, -1 - STRIPE_BANDS // 4]]
    # Far larger offsets are upright edges in the scene; removing those would print them on other rows.
    size = np.maximum(np.abs(low), np.abs(high))
    edges = size > 4 * MAD_TO_SIGMA * quantile(size, 0.5)
    return values - np.where(np.convolve(edges, np.ones(5), "same") > 0, np.float32(0), stripes)


def build_pyramid(
    values: np.ndarray, valid: np.ndarray, *, least_spread: float, scale: int = 1
) -> list[Level]:
    """Halve a picture without gaps, which is already reduced by `scale`, until little is left."""
    levels: list[Level] = []
    while min(values.shape) >= MIN_SIDE_PX and valid.any():
        smooth = cv2.GaussianBlur(values, (3, 3), 0)
        spread, busy_spread = _spread(smooth, valid)
        if levels and np.count_nonzero(valid) < FEW_PIXELS:
            spread = min(spread, SPREAD_GROWTH * levels[-1].spread)
        spread = max(spread, least_spread / scale**0.5)
        levels.append(Level(smooth, valid, spread, max(busy_spread / spread, 1.0), scale))
        values, valid, scale = cv2.pyrDown(values), np.ascontiguousarray(valid[::2, ::2]), 2 * scale
    return levels


def _spread(smooth: np.ndarray, valid: np.ndarray) -> tuple[float, float]:
    """The spread of the calmer pixels against their neighbours, and that of the busier ones."""
    step = int(np.sqrt(smooth.size / SPREAD_SAMPLES)) + 1
    detail = (smooth[::step, ::step] - cv2.blur(smooth, (7, 7))[::step, ::step])[valid[::step, ::step]]
    if detail.size == 0:
        return 0.0, 0.0
    detail = HEIGHT_OVER_DETAIL * np.abs(detail - quantile(detail, 0.5))
    # Of a normal variable, 0.4 lies within 0.524 sigma and 0.85 within 1.44.
    return quantile(detail, 0.4) / 0.524, quantile(detail, 0.85) / 1.44


def find_seeds(levels: list[Level], sign: int, *, min_strength: float, min_height: float) -> list[Seed]:
    """The local peaks of every level, the most promising first. Slopes, edges and lines give none."""
    seeds: list[Seed] = []
    for index, level in enumerate(levels):
        height = _height(level.values if sign > 0 else -level.values)
        # Among more pixels, noise alone reaches higher.
        least = min_strength * level.spread * min(max(math.log10(level.values.size) / 4, 0.7), 1.4)
        tops = cv2.max(cv2.dilate(height, np.ones((5, 5), np.uint8)), max(least, min_height))
        ys, xs = np.divmod(np.flatnonzero((height >= tops) & level.valid), height.shape[1])
        heights = height[ys, xs].astype(np.float64)
        evenness = heights / np.hypot(_unevenness(level.values, xs, ys), CALM_SPREAD * level.spread)
        promise = evenness * np.cbrt(heights / level.spread) * (evenness > MIN_EVENNESS)
        best = np.argsort(-promise)[: min(np.count_nonzero(promise), MAX_SEEDS_A_LEVEL)]
        columns = (
            column[best].tolist() for column in (promise, evenness, heights, np.full_like(xs, index), xs, ys)
        )
        seeds += map(Seed, *columns)
    return sorted(seeds, reverse=True)


def _height(values: np.ndarray) -> np.ndarray:
    """How far each pixel lies above the mean of two opposite neighbours, in the least of four directions."""
    rows, columns = values.shape
    padded = cv2.copyMakeBorder(values, *[REACH_PX] * 4, cv2.BORDER_REPLICATE)

    def pair(x: int, y: int) -> np.ndarray:
        ahead, behind = padded[REACH_PX + y :, REACH_PX + x :], padded[REACH_PX - y :, REACH_PX - x :]
        return cv2.add(ahead[:rows, :columns], behind[:rows, :columns])

    highest = pair(REACH_PX, 0)
    for x, y in ((0, REACH_PX), (2, 2), (2, -2)):
        cv2.max(highest, pair(x, y), highest)
    return cv2.scaleAdd(highest, -0.5, values, highest)


def _unevenness(values: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """How far a circle round each point departs from a plane, as a root mean square."""
    rows = np.minimum(np.maximum(ys[:, None] + _CIRCLE[:, 1], 0), values.shape[0] - 1)
    columns = np.minimum(np.maximum(xs[:, None] + _CIRCLE[:, 0], 0), values.shape[1] - 1)
    return np.sqrt(((values[rows, columns] @ _OFF_PLANE) ** 2).sum(axis=1) / len(_CIRCLE))
