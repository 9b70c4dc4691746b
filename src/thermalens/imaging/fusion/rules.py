"""How the fusions combine two planes of detail."""

import cv2
import numpy as np

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_TINY = 1e-12


def weigh(a: np.ndarray, b: np.ndarray, weight_a: np.ndarray, weight_b: np.ndarray) -> np.ndarray:
    """The weighted mean of `a` and `b`; their plain mean where both weights are zero."""
    return b + (a - b) * ((weight_a + _TINY) / (weight_a + weight_b + 2 * _TINY))


def select(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Take `a` where it is locally the stronger for most of the 3x3 neighbourhood, and `b` elsewhere."""
    stronger = cv2.dilate(np.abs(a), _NEIGHBOURS) > cv2.dilate(np.abs(b), _NEIGHBOURS)
    votes = cv2.boxFilter(stronger.view(np.uint8), -1, (3, 3), normalize=False)
    return cv2.copyTo(a, (votes >= 5).view(np.uint8), b.copy())
