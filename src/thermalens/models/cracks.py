"""Cracks in a photo, helped by the thermogram where the photo is poor."""

import cv2
import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.checks import check_photo, check_sensitivity
from thermalens.imaging.cracks.labels import label_cracks
from thermalens.imaging.geometry import resize_labels, resizing, shrink, size_of
from thermalens.models.loading import Model
from thermalens.models.thermal_cracks import thermal_probability

SEARCH_SIDE_PX = 4096  # 12 megapixels are searched whole. The sensors that give more resolve little more.
MARGIN_PX = 48  # Of context round the region of interest.
OVERVIEW_SIDE_PX = 768  # At this size a gap in a close-up is as wide as those that the model has learnt.
WIDE_PX = 5  # In the overview. Anything thinner is left to the full-size search.

LIGHT_SIDE_PX = 160  # The light is judged at this size,
LIGHT_WINDOW = 9  # over this many of its pixels.
DARK_LEVELS = (14, 32)  # Grey levels between which a photo goes from useless to good,
FLAT_LEVELS = (1.0, 2.0)  # and the same for its local contrast.
SAME_CRACK_PX = 11  # A thermal trace within this window of a crack in the photo is that crack.


def find_cracks(
    photo: np.ndarray | None,
    thermal: np.ndarray | None,
    model: Model,
    *,
    homography: np.ndarray | None = None,
    roi: np.ndarray | None = None,
    sensitivity: float = 1.0,
) -> np.ndarray:
    """int32 labels on the photo's grid, or else the thermogram's: one for each crack, the longest first.

    `homography` maps thermal to photo pixels; without one, both show the same view. `roi` is a mask of
    any size that covers the same view as the labels.
    """
    check_sensitivity(sensitivity)
    probability = crack_probability(photo, thermal, model, homography=homography, roi=roi)
    grey = None if photo is None else cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    inside = None if roi is None else _fitted(roi, probability)
    return label_cracks(probability, grey, roi=inside, sensitivity=sensitivity)


def crack_probability(
    photo: np.ndarray | None,
    thermal: np.ndarray | None,
    model: Model,
    *,
    homography: np.ndarray | None = None,
    roi: np.ndarray | None = None,
) -> np.ndarray:
    """The float32 probability of a crack at each pixel. Where the photo is good, it alone decides."""
    if photo is None:
        if thermal is None:
            raise UsageError("Finding cracks needs a photo or a thermogram.")
        return cv2.resize(thermal_probability(thermal, model), size_of(thermal))
    check_photo(photo)
    if homography is not None and (np.shape(homography) != (3, 3) or not np.isfinite(homography).all()):
        raise UsageError("A homography is a 3x3 matrix of finite numbers, from thermal to photo pixels.")
    probability = _in_photo(photo, model, roi)
    if thermal is None or (need := poor_light(photo)).max() < 0.5:
        return probability
    trace = thermal_probability(thermal, model)
    if homography is None:
        homography = resizing(size_of(thermal), size_of(photo))
    trace = cv2.warpPerspective(
        trace, homography @ resizing(size_of(trace), size_of(thermal)), size_of(photo)
    )
    trace *= cv2.resize(need, size_of(photo))
    # Where the photo shows the crack after all, it has the truer outline.
    trace *= cv2.dilate((probability > 0.5).view(np.uint8), np.ones((SAME_CRACK_PX,) * 2, np.uint8)) == 0
    return np.maximum(probability, trace, out=probability)


def poor_light(photo: np.ndarray) -> np.ndarray:
    """A small float32 map of the photo: 0 where it would show a crack, 1 where it is too dark or too flat."""
    grey = shrink(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), LIGHT_SIDE_PX).astype(np.float32)
    window = LIGHT_WINDOW, LIGHT_WINDOW
    level = cv2.medianBlur(grey, 3)
    contrast = np.sqrt(cv2.blur((grey - cv2.blur(grey, (5, 5))) ** 2, window).clip(0))
    need = np.maximum(np.interp(level, DARK_LEVELS, (1, 0)), np.interp(contrast, FLAT_LEVELS, (1, 0)))
    return need.astype(np.float32)


def _in_photo(photo: np.ndarray, model: Model, roi: np.ndarray | None) -> np.ndarray:
    searched = shrink(photo, SEARCH_SIDE_PX)
    wanted = np.ones(searched.shape[:2], bool) if roi is None else _fitted(roi, searched)
    probability = np.zeros(wanted.shape, np.float32)
    x, y, width, height = cv2.boundingRect(wanted.view(np.uint8))
    box = np.s_[max(y - MARGIN_PX, 0) : y + height + MARGIN_PX, max(x - MARGIN_PX, 0) : x + width + MARGIN_PX]
    probability[box] = model.predict(searched[box])
    if max(wanted.shape) >= 2 * OVERVIEW_SIDE_PX:
        overview = model.predict(shrink(searched, OVERVIEW_SIDE_PX))
        wide = cv2.morphologyEx(overview, cv2.MORPH_OPEN, np.ones((WIDE_PX, WIDE_PX), np.uint8))
        np.maximum(probability, cv2.resize(wide, size_of(searched)), out=probability)
    return cv2.resize(probability, size_of(photo))


def _fitted(roi: np.ndarray, picture: np.ndarray) -> np.ndarray:
    if roi.ndim != 2 or roi.size == 0:
        raise UsageError(f"The roi must be an (H, W) mask, not {roi.shape}.")
    return resize_labels(roi != 0, size_of(picture))
