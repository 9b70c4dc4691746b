"""The connected parts of masks."""

import cv2
import numpy as np


def label_parts(mask: np.ndarray, *, min_area_px: float = 1) -> np.ndarray:
    """int32 labels, 1 to N, of the 8-connected parts of a bool mask that have at least this area."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= min_area_px
    kept[0] = False
    return (np.cumsum(kept, dtype=np.int32) * kept)[labels]


def label_classes(classes: np.ndarray, *, min_area_px: float = 1) -> np.ndarray:
    """Like `label_parts`, for each class but 0 of an integer picture in turn."""
    labels = np.zeros(classes.shape, np.int32)
    for value in np.unique(classes[classes != 0]):
        parts = label_parts(classes == value, min_area_px=min_area_px)
        labels = np.where(parts > 0, parts + labels.max(), labels)
    return labels


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """A bool mask with everything that it encloses."""
    outside = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4)[
        1
    ]
    return outside[1:-1, 1:-1] != outside[0, 0]
