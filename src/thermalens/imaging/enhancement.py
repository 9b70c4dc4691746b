"""Contrast enhancement, for display and fusion. No temperature can be read from its results."""

import cv2
import numpy as np

from thermalens.imaging.checks import check_picture, usable_pixels

BINS = 4096
CLIPPED_PCT = 0.1  # At each end, so that a few dead pixels do not take up the range.
LINEAR_SHARE = 0.2  # Keeps a step between objects whose temperatures have nothing in between.
MID_GREY = 128
CLAHE_CLIP_LIMIT, CLAHE_TILES = 2.0, (8, 8)


def clahe(rgb: np.ndarray) -> np.ndarray:
    """Contrast-limited adaptive histogram equalisation of a uint8 (H, W, 3) or (H, W) photo's lightness."""
    check_picture("photo", rgb)
    equaliser = cv2.createCLAHE(CLAHE_CLIP_LIMIT, CLAHE_TILES)
    if rgb.ndim == 2:
        return equaliser.apply(rgb)
    lightness, *colour = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([equaliser.apply(lightness), *colour]), cv2.COLOR_LAB2RGB)


def plateau_equalise(values: np.ndarray) -> np.ndarray:
    """Adaptive plateau equalisation of (H, W) values to uint8. Warmer is never darker; NaN is mid-grey.

    The histogram is capped at the median height of its peaks before it is equalised, so that a large even
    background cannot take all the grey levels.
    """
    values, measured = usable_pixels(values)
    grey = np.full(values.shape, MID_GREY, np.uint8)
    known = values[measured]
    if known.size == 0 or known.min() == known.max():
        return grey
    low, high = np.percentile(known, [CLIPPED_PCT, 100 - CLIPPED_PCT])
    if low == high:  # One small spot on an even ground.
        low, high = known.min(), known.max()
    bins = ((known.clip(low, high) - low) / (high - low) * (BINS - 1)).astype(np.intp)
    counts = np.bincount(bins, minlength=BINS)
    ranks = np.cumsum(np.minimum(counts, _plateau(counts)))
    equalised = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    levels = 255 * ((1 - LINEAR_SHARE) * equalised + LINEAR_SHARE * np.linspace(0, 1, BINS))
    grey[measured] = levels.round().astype(np.uint8)[bins]
    return grey


def _plateau(counts: np.ndarray) -> float:
    heights = np.pad(counts[counts > 0], 1)
    middle = heights[1:-1]
    return float(np.median(middle[(middle > heights[:-2]) & (middle >= heights[2:])]))
