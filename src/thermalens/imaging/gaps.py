"""Filling the pixels where nothing was measured, for filters that cannot skip them."""

import cv2
import numpy as np


def continue_into_gaps(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A float32 picture in which the pixels that are not `known` continue their neighbours smoothly."""
    if known.all():
        return values
    weight = known.astype(np.float32)
    total, share = cv2.pyrDown(np.where(known, values, np.float32(0))), cv2.pyrDown(weight)
    coarse = continue_into_gaps(total / np.maximum(share, 1e-6), share > 0) if known.any() else total
    return np.where(known, values, cv2.pyrUp(coarse, dstsize=values.shape[::-1]))


def fill_gaps(values: np.ndarray) -> np.ndarray:
    """A float32 picture in which each gap has the nearest measured value; zeros if nothing was measured."""
    values = np.asarray(values, np.float32)
    gaps = ~np.isfinite(values)
    if not gaps.any():
        return values
    if gaps.all():
        return np.zeros_like(values)
    _, nearest = cv2.distanceTransformWithLabels(
        gaps.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[~gaps][nearest - 1]
