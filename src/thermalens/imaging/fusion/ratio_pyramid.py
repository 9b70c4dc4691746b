"""`rp`: the ratio of low-pass pyramid (Toet 1989)."""

import cv2
import numpy as np

from thermalens.imaging.fusion.rules import select
from thermalens.imaging.geometry import size_of

LEVELS = 4
PEDESTAL = 16.0  # Without it, noise in a black area makes the largest ratios of all.


def rp(thermal: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """At each level keep the greater contrast, dark or bright, with the level above."""
    return _fuse(thermal + PEDESTAL, visible + PEDESTAL, LEVELS) - PEDESTAL


def _fuse(thermal: np.ndarray, visible: np.ndarray, levels: int) -> np.ndarray:
    if levels == 0:
        return (thermal + visible) / 2
    size = size_of(thermal)
    above_t, above_v = cv2.pyrDown(thermal), cv2.pyrDown(visible)
    contrast = select(
        thermal / cv2.pyrUp(above_t, dstsize=size) - 1, visible / cv2.pyrUp(above_v, dstsize=size) - 1
    )
    return cv2.pyrUp(_fuse(above_t, above_v, levels - 1), dstsize=size) * (1 + contrast)
