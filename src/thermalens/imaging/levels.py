"""A thermogram as a network sees it: the same whether it came in degrees or off a screen."""

import cv2
import numpy as np

from thermalens.imaging.gaps import fill_gaps
from thermalens.imaging.geometry import shrink, size_of

# The surround is a median over 21 of 64 cells along the long side: a third of the picture.
SURROUND_CELLS = 64
SURROUND_WINDOW = 21
# On a noiseless picture the local spread is nil, and rounding errors must not become contrast.
MIN_SPREAD_OF_SPAN = 0.002


def level_and_contrast(values: np.ndarray) -> np.ndarray:
    """Two float32 channels (2, H, W), each within about ±2, that no gain or offset changes.

    The first is the level within the picture's span. A cold sky flattens that, so the second is the contrast
    with the surround, in units of its usual size and compressed. NaN takes the nearest measured value.
    """
    values = fill_gaps(values)
    low, high = np.percentile(values[::2, ::2], [0.2, 99.8])
    span = (high - low) or np.ptp(values) or 1.0
    level = (values - np.float32((low + high) / 2)) / np.float32(span)
    contrast = level - _surround(level)
    spread = max(float(np.median(np.abs(contrast[::4, ::4]))), MIN_SPREAD_OF_SPAN)
    return np.stack([3 * level, _asinh(contrast / (3 * spread)) / 2]).clip(-2, 2)


def _asinh(values: np.ndarray) -> np.ndarray:
    """Several times as fast as NumPy's own on processors without AVX-512."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _surround(level: np.ndarray) -> np.ndarray:
    """A wide running median. OpenCV has one for bytes only, so it runs on ranks, which lose least."""
    small = shrink(level, SURROUND_CELLS)
    ladder = np.sort(small, axis=None)[np.linspace(0, small.size - 1, 256).astype(int)]
    ranks = np.searchsorted(ladder, small).astype(np.uint8)
    return cv2.resize(ladder[cv2.medianBlur(ranks, SURROUND_WINDOW)], size_of(level))
