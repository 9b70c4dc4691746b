"""Wet areas of a honeycomb panel, and the strong spots that the model does not take for water."""

import numpy as np

from thermalens.capture import Polarity, Unit
from thermalens.errors import choose
from thermalens.imaging.anomalies import find_anomalies
from thermalens.imaging.checks import usable_pixels
from thermalens.imaging.gaps import fill_gaps
from thermalens.imaging.geometry import resize, shrink, size_of
from thermalens.imaging.parts import keep_labels, label_parts, widen
from thermalens.imaging.wet_areas import label_wet_areas, without_backdrop, without_rectangles
from thermalens.models.loading import Model

# The model knows water as cold, so a picture in which it is warm is shown to it negated.
SIGNS = {"cold": (1,), "warm": (-1,), "both": (1, -1)}
STRONG_SENSITIVITY = 0.8  # Of the label-free detector, for a spot that is listed against the model's word.
DOUBT_GAIN = 5  # What would be water at this many times its probability is listed too.
WIDE_SHARE = 0.1  # Of the picture.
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
    """Two int32 label pictures (H, W): the wet areas, and the spots that may be structure.

    One picture cannot tell round potting from water, so strong spots that the model rejects and those that
    it doubts are listed, not dropped. That search takes most of the time, and `spots=False` leaves it out.
    """
    values, valid = usable_pixels(values, roi)
    signs = choose("polarity", polarity, SIGNS)
    filled = fill_gaps(values)
    probability = np.max([_wetness(sign * filled, model) for sign in signs], axis=0) * valid
    measured = np.where(valid, values, np.nan)

    def areas(chances: np.ndarray) -> np.ndarray:
        return without_backdrop(label_wet_areas(chances, sensitivity=sensitivity), measured)

    water = without_rectangles(areas(probability), valid)
    if not spots:
        return water, np.zeros_like(water)
    doubtful = _apart(areas(DOUBT_GAIN * probability), water)
    strong = find_anomalies(values, polarity, roi, unit, sensitivity=STRONG_SENSITIVITY * sensitivity)
    strong = _apart(strong, water + doubtful)
    return water, np.where(strong > 0, strong + doubtful.max(), doubtful)


def _wetness(values: np.ndarray, model: Model) -> np.ndarray:
    """An area that fills much of a picture is wider than the model can see across, so it also steps back."""
    side_px = min(max(values.shape), model.card.long_side_px or max(values.shape))
    from_afar = model.predict(shrink(values, max(side_px // 2, 1)))
    wide = label_parts(from_afar > 0.5, min_area_px=WIDE_SHARE * from_afar.size) > 0
    return np.maximum(model.predict(values), resize(from_afar * wide, size_of(values)))


def _apart(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The labels that keep clear of all `others`."""
    near = widen(others > 0, HALO_PX)
    return keep_labels(labels, np.bincount(labels[near], minlength=labels.max() + 1) == 0)
