"""Cracks in a thermogram, by a model that has seen only photos."""

import cv2
import numpy as np

from thermalens.imaging.checks import usable_pixels
from thermalens.imaging.gaps import fill_gaps
from thermalens.imaging.geometry import shrink, size_of
from thermalens.imaging.levels import MIN_SPREAD_OF_SPAN
from thermalens.models.loading import Model

SIDE_PX = 480  # A smaller thermogram is enlarged towards this, twofold at most. Sizes below are on that grid.
SURROUND_CELL_PX = 12
MID_GREY = 140
LEVELS_PER_SPREAD = 12  # The grain of concrete in a photo.
VALLEY_FLOOR = 0.5  # Of the valley's depth.


def thermal_probability(values: np.ndarray, model: Model) -> np.ndarray:
    """The float32 probability of a crack, on a grid up to twice as fine as the thermogram's."""
    values, measured = usable_pixels(values)
    detail = _detail(fill_gaps(values))
    # At one hour all cracks are cold or all are warm. Taken the wrong way up, their flanks pass for cracks.
    probability, _ = max((_valleys(side, model) for side in (detail, -detail)), key=lambda found: found[1])
    return probability * cv2.resize(measured.view(np.uint8), size_of(detail), interpolation=cv2.INTER_NEAREST)


def _detail(values: np.ndarray) -> np.ndarray:
    """The fine detail in grey levels, the same in any unit."""
    zoom = np.clip(SIDE_PX / max(values.shape), 1, 2)
    # A median follows the edges of shadows, where a mean would leave a valley and a ridge.
    cells = shrink(values, max(round(max(values.shape) * zoom / SURROUND_CELL_PX), 1))
    detail = values - cv2.resize(cv2.medianBlur(cells, 5), size_of(values), interpolation=cv2.INTER_CUBIC)
    detail -= np.median(detail, axis=0)  # The sensor's stripes.
    spread = max(float(np.percentile(np.abs(detail), 68)), MIN_SPREAD_OF_SPAN * float(np.ptp(values)), 1e-4)
    return cv2.resize(detail * (LEVELS_PER_SPREAD / spread), None, None, zoom, zoom, cv2.INTER_CUBIC)


def _valleys(detail: np.ndarray, model: Model) -> tuple[np.ndarray, float]:
    """The probability of cracks that are dark in `detail`, and how much darkness they account for."""
    probability = model.predict(cv2.merge([np.clip(MID_GREY + detail, 0, 255).astype(np.uint8)] * 3))
    depth = cv2.GaussianBlur(detail, (0, 0), 5) - cv2.GaussianBlur(detail, (0, 0), 1.5)
    # Heat spreads sideways, so a crack's trace is wider than the crack: only its floor counts.
    probability *= depth > VALLEY_FLOOR * cv2.dilate(depth, np.ones((7, 7), np.uint8))
    return probability, float((probability * depth.clip(0) ** 2).sum())
