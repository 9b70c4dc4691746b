"""Wet areas of a honeycomb panel, and the strong spots that the model does not take for water."""

import cv2
import numpy as np

from thermalens.capture import Polarity, Unit
from thermalens.errors import choose
from thermalens.imaging.anomalies import find_anomalies
from thermalens.imaging.checks import usable_pixels
from thermalens.imaging.parts import keep_labels
from thermalens.imaging.wet_areas import complete, label_wet_areas, without_backdrop
from thermalens.models.loading import Model

# The model knows water as cold, so a picture in which it is warm is shown to it negated.
SIGNS = {"cold": (1,), "warm": (-1,), "both": (1, -1)}
STRONG_SENSITIVITY = 0.8  # Of the label-free detector, for a spot that is listed against the model's word.
HALO_PX = 4


def find_water(
    values: np.ndarray,
    model: Model,
    *,
    polarity: Polarity = "cold",
    unit: Unit = "celsius",
    roi: np.ndarray | None = None,
    sensitivity: float = 1.0,
    spots: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Two int32 label pictures (H, W): the wet areas, and the strong spots that may be structure.

    One picture cannot tell round potting from water, so what the model rejects is listed, not dropped.
    That search takes most of the time, and `spots=False` leaves it out.
    """
    values, valid = usable_pixels(values, roi)
    signs = choose("polarity", polarity, SIGNS)
    probability = np.max([_wetness(sign * values, valid, model) for sign in signs], axis=0)
    water = without_backdrop(
        label_wet_areas(probability, sensitivity=sensitivity), np.where(valid, values, np.nan)
    )
    if not spots:
        return water, np.zeros_like(water)
    strong = find_anomalies(values, polarity, roi, unit, sensitivity=STRONG_SENSITIVITY * sensitivity)
    near_water = cv2.dilate((water > 0).view(np.uint8), np.ones((2 * HALO_PX + 1,) * 2, np.uint8)) > 0
    apart = np.bincount(strong[near_water], minlength=strong.max() + 1) == 0
    return water, keep_labels(strong, apart)


def _wetness(values: np.ndarray, valid: np.ndarray, model: Model) -> np.ndarray:
    probability = model.predict(values) * valid
    wet = probability > 0.5
    return np.where(complete(wet, np.where(valid, -values, np.nan)) & ~wet, np.float32(0.6), probability)
