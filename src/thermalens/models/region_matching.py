"""The score that Nooralishahi et al. (2022) give a segmentation whose classes have no names."""

from typing import NamedTuple

import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.parts import label_classes

_PREDICTED_PX = 11


class RegionScore(NamedTuple):
    mean_iou: float | None  # Over the matched predictions alone, as published; None if there are none.
    matched: int  # Predicted regions. Several may match one true region.
    missed: int  # True regions that nothing matches. Like false ones, they cost the mean nothing.
    false: int


def match_regions(truth: np.ndarray, predicted: np.ndarray, *, threshold: float = 0.1) -> RegionScore:
    """Match each region of `predicted` to the true one that it overlaps best, if by more than `threshold`.

    Both are integer (H, W) classes, of which the lowest is taken for the background.
    """
    if truth.shape != predicted.shape:
        raise UsageError(f"The truth has shape {truth.shape} but the prediction has {predicted.shape}.")
    true = label_classes(truth.astype(int) - truth.min())
    found = label_classes(predicted.astype(int) - predicted.min(), min_area_px=_PREDICTED_PX)
    shared = np.zeros((found.max() + 1, true.max() + 1))
    np.add.at(shared, (found, true), 1)
    union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    ious = shared[1:, 1:] / union[1:, 1:]
    matched = ious[ious.max(axis=1, initial=0) > threshold]
    if not len(matched):
        return RegionScore(None, 0, ious.shape[1], len(ious))
    missed = ious.shape[1] - len(set(matched.argmax(axis=1)))
    return RegionScore(float(matched.max(axis=1).mean()), len(matched), missed, len(ious) - len(matched))
