"""What runs on in straight lines through a picture: their directions, and their usual level."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from thermalens.imaging.geometry import shrink
from thermalens.imaging.noise import quantile

MAX_DIRECTIONS = 4
MIN_SHARE_OF_STRONGEST = 0.15
MIN_PEAKEDNESS = 2.5  # A direction counts if its edges weigh this many times the mean of all directions.
FAN_DEG = (0, -1, 1, -2.5, 2.5)  # In perspective the sides of a pipe are not parallel.
CELLS = 32  # Along the diagonal of the picture.
REACH_CELLS = 9  # To either side. So a defect may be a quarter of the diagonal long, and a leg no shorter.
MIN_CELLS = 4


def line_directions(values: np.ndarray, valid: np.ndarray) -> list[float]:
    """The directions of a picture's long edges, in degrees clockwise from its rows, the strongest first."""
    small = cv2.GaussianBlur(cv2.normalize(shrink(values, 400), None, 0, 1, cv2.NORM_MINMAX), (0, 0), 1.5)
    dx, dy = cv2.Scharr(small, -1, 1, 0), cv2.Scharr(small, -1, 0, 1)
    # With doubled angles the two sides of a pipe agree, and the curved rim of a patch cancels itself.
    cosine, sine = cv2.blur(dx * dx - dy * dy, (15, 15)), cv2.blur(2 * dx * dy, (15, 15))
    energy, doubled_deg = cv2.cartToPolar(cosine, sine, angleInDegrees=True)
    weights = np.sqrt(energy) * (energy > 0.8 * cv2.blur(dx * dx + dy * dy, (15, 15)))
    weights *= shrink(valid.astype(np.float32), 400) > 0.5
    by_degree = np.bincount(np.rint(doubled_deg).astype(int).ravel() % 360, weights.ravel(), 360)
    votes = np.convolve(np.tile(by_degree, 3), np.hanning(11), "same")[360:720]
    least = max(MIN_SHARE_OF_STRONGEST * votes.max(), MIN_PEAKEDNESS * votes.mean())
    directions: list[float] = []
    while votes.max() > least and len(directions) < MAX_DIRECTIONS:
        best = int(votes.argmax())
        directions.append((best / 2 + 90) % 180)
        votes[np.arange(best - 8, best + 9) % 360] = 0
    return directions


def along_lines(values: np.ndarray, sound: np.ndarray, directions: list[float]) -> np.ndarray:
    """For each pixel, the median of the `sound` pixels along a line through it.

    The line takes whichever of `directions` explains the pixel's neighbourhood best. Where none has enough
    sound pixels, the pixel keeps its own value.
    """
    known = np.where(sound, values, np.float32(np.nan))
    fans = (
        _best((_line_medians(known, direction + turn) for turn in FAN_DEG), values, margin=0.8, judged_px=15)
        for direction in directions
    )
    usual = _best(fans, values, margin=0.4, judged_px=31)
    return np.where(np.isfinite(usual), usual, values)


def _best(guesses: Iterable[np.ndarray], values: np.ndarray, *, margin: float, judged_px: int) -> np.ndarray:
    """Pixel by pixel, the first guess at `values`, unless a later one has under `margin` of its misfit."""
    best, least_misfit = np.full_like(values, np.nan), np.full_like(values, np.inf)
    span = np.ptp(values)
    for guess in guesses:
        misfit = cv2.blur(np.fmin(np.abs(values - guess), span), (judged_px, judged_px))
        better = (misfit < margin * least_misfit) & np.isfinite(guess)
        np.copyto(best, guess, where=better)
        np.copyto(least_misfit, misfit, where=better)
    return best


def _line_medians(known: np.ndarray, direction_deg: float) -> np.ndarray:
    """Running medians along one direction, of a picture with NaN in it."""
    height, width = known.shape
    side = int(np.hypot(height, width)) + 2
    turning = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), direction_deg, 1)
    turning[:, 2] += (side - width) / 2, (side - height) / 2
    turning[0] *= 3 * CELLS / side
    samples = cv2.warpAffine(known, turning, (3 * CELLS, side), borderValue=np.nan)
    cells = _median(samples.reshape(side, CELLS, 3), least=1)
    # A median lags behind a slope at the ends of a line, so take the picture's slope out meanwhile.
    steps = np.diff(cells, axis=1)
    steps = steps[np.isfinite(steps)]
    ramp = np.arange(CELLS, dtype=np.float32) * (quantile(steps, 0.5) if steps.size else 0)
    padded = np.pad(cells - ramp, ((0, 0), (REACH_CELLS, REACH_CELLS)), constant_values=np.nan)
    medians = _median(sliding_window_view(padded, 2 * REACH_CELLS + 1, axis=1), least=MIN_CELLS) + ramp
    turning[0] /= 3
    turning[0, 2] -= 1 / 3
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(medians, turning, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _median(samples: np.ndarray, *, least: int) -> np.ndarray:
    """The median along the last axis, leaving out NaN; NaN where fewer than `least` are left."""
    counts = np.count_nonzero(np.isfinite(samples), axis=-1)[..., None]
    ordered = np.sort(samples, axis=-1)  # NaN goes last.
    lower, upper = (np.take_along_axis(ordered, index, axis=-1) for index in ((counts - 1) // 2, counts // 2))
    return np.where(counts >= least, (lower + upper) / 2, np.float32(np.nan))[..., 0]
