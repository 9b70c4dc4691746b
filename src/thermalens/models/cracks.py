"""Cracks in a photo, helped by the thermogram where the photo is poor."""

import cv2
import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.checks import check_photo, check_sensitivity
from thermalens.imaging.cracks.labels import SURE, label_cracks
from thermalens.imaging.geometry import Size, resize_labels, resizing, shrink, size_of
from thermalens.models.loading import Model
from thermalens.models.thermal_cracks import thermal_probability

SEARCH_SIDE_PX = 4096  # 12 megapixels are searched whole. The sensors that give more resolve little more.
MARGIN_PX = 48  # Of context round the region of interest.
OVERVIEW_SIDE_PX = 768  # At this size a gap in a close-up is as wide as those that the model has learnt.
WIDE_PX = 5  # In the overview. Anything thinner is left to the full-size search.

LIGHT_SIDE_PX = 160  # The light is judged at this size,
LIGHT_WINDOW = 9  # over this many of its pixels.
DARK_LEVEL = 23  # A photo is poor below this grey level,
FLAT_LEVELS = 1.5  # or where its local contrast is below this.
OVERRULED_PX = 51  # Within this window of a sure thermal trace, a doubtful photo has no say.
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
    if homography is not None and (np.shape(homography) != (3, 3) or not np.isfinite(homography).all()):
        raise UsageError("A homography is a 3x3 matrix of finite numbers, from thermal to photo pixels.")
    if photo is not None:
        check_photo(photo)
        probability, grey = _in_photo(photo, model, roi), cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        if thermal is not None and (poor := poor_light(grey)).any():
            trace = _on_photo(thermal, model, homography, size_of(photo)) * _fitted(poor, photo)
            probability, grey = _helped(probability, grey, trace)
    elif thermal is not None:
        probability, grey = cv2.resize(thermal_probability(thermal, model), size_of(thermal)), None
    else:
        raise UsageError("Finding cracks needs a photo or a thermogram.")
    inside = None if roi is None else _fitted(roi, probability)
    return label_cracks(probability, grey, roi=inside, sensitivity=sensitivity)


def poor_light(grey: np.ndarray) -> np.ndarray:
    """A small mask of where a grey photo is too dark or too flat to show a crack."""
    small = shrink(grey, LIGHT_SIDE_PX).astype(np.float32)
    variance = cv2.blur((small - cv2.blur(small, (5, 5))) ** 2, (LIGHT_WINDOW, LIGHT_WINDOW))
    return (cv2.medianBlur(small, 3) < DARK_LEVEL) | (variance < FLAT_LEVELS**2)


def _helped(probability: np.ndarray, grey: np.ndarray, trace: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of two outlines of one crack, the photo's is the truer if it is sure, and else the thermogram's."""
    sure = probability > SURE
    trace = trace * ~_near(sure, SAME_CRACK_PX)
    overruled = _near(trace > SURE, OVERRULED_PX)
    # There the photo is blanked too, or a shadow's edge would move the crack's lips or disqualify it.
    return np.maximum(probability * (sure | ~overruled), trace), grey * ~overruled


def _near(mask: np.ndarray, window_px: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((window_px, window_px), np.uint8)) > 0


def _on_photo(thermal: np.ndarray, model: Model, homography: np.ndarray | None, size: Size) -> np.ndarray:
    trace = thermal_probability(thermal, model)
    if homography is None:
        homography = resizing(size_of(thermal), size)
    return cv2.warpPerspective(trace, homography @ resizing(size_of(trace), size_of(thermal)), size)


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
