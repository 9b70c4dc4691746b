"""A thermogram made ready for the search, and what a search gives."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.capture import Unit
from thermalens.errors import UsageError, choose
from thermalens.imaging.anomalies.pyramid import Level, build_pyramid, remove_stripes
from thermalens.imaging.checks import check_sensitivity, usable_pixels
from thermalens.imaging.geometry import Window, window_around
from thermalens.imaging.noise import mend, noise_level
from thermalens.imaging.parts import distance_from

MIN_AREA_PX = 3
# Rounding to whole levels, and the compression after it, make specks of a few levels however calm the scene.
SPREAD_OF_A_LEVEL = 0.6
FEWEST_LEVELS = 8  # With fewer distinct values, their steps are the scene's and not the rounding's.
FLOAT_PRECISION = 1e-6


@dataclass(frozen=True, eq=False)
class Frame:
    """The part of a thermogram that is searched, and the settings of the search."""

    shape: tuple[int, ...]  # Of the whole thermogram.
    window: Window
    values: np.ndarray  # Without gaps or stripes.
    valid: np.ndarray
    levels: list[Level]  # Empty if there is nothing to search.
    noise: float
    least_spread: float
    in_degrees: bool
    min_contrast: float
    sensitivity: float


@dataclass(frozen=True, eq=False)
class Anomaly:
    """One connected region within a window of a frame."""

    window: Window
    mask: np.ndarray
    sign: int  # 1 warm, -1 cold.
    contrast: float  # Always positive.
    importance: float
    skirt_px: int  # How far beyond its outline it still shows.

    @property
    def area_px(self) -> int:
        return int(np.count_nonzero(self.mask))

    def distances(self, reach_px: int, shape: tuple[int, ...]) -> tuple[Window, np.ndarray]:
        """A window that is wider by `reach_px`, and the distance of each of its pixels from the anomaly."""
        (rows, columns), (height, width) = self.window, self.mask.shape
        window = window_around((columns.start, rows.start, width, height), reach_px, shape)
        mask = np.zeros([side.stop - side.start for side in window], bool)
        mask[rows.start - window[0].start :, columns.start - window[1].start :][:height, :width] = self.mask
        return window, distance_from(mask)


def importance(contrast: float, area_share: float, sprawl: float) -> float:
    """Contrast ranks first; among equals, a speck or a sprawling shape comes last."""
    return contrast * min(area_share, 0.01) ** 0.15 / sprawl**0.3


def prepare(
    values: np.ndarray, roi: np.ndarray | None, unit: Unit, *, sensitivity: float, min_contrast_k: float
) -> Frame:
    """Check a caller's arguments, and build the pyramid of the pixels to be searched."""
    in_degrees = choose("unit", unit, {"celsius": True, "relative": False})
    check_sensitivity(sensitivity)
    if not 0 <= min_contrast_k < np.inf:
        raise UsageError(f"The least contrast must be zero or more, not {min_contrast_k}.")
    whole, valid = usable_pixels(values, roi)
    window = window_around(cv2.boundingRect(valid.view(np.uint8)), 0, valid.shape)
    values, valid = whole[window], np.ascontiguousarray(valid[window])
    levels, noise, least_spread = [], 0.0, 0.0
    if valid.any():
        noise = noise_level(values if valid.all() else np.where(valid, values, np.nan))
        least_spread = _least_spread(values, valid, in_degrees)
        values = remove_stripes(mend(values, valid, noise))
        # A dead pixel is no end of the picture.
        solid = cv2.morphologyEx(valid.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool)
        levels = build_pyramid(values, solid, least_spread=least_spread)
    min_contrast = min_contrast_k if in_degrees else 0.0
    return Frame(
        whole.shape, window, values, valid, levels, noise, least_spread, in_degrees, min_contrast, sensitivity
    )


def _least_spread(values: np.ndarray, valid: np.ndarray, in_degrees: bool) -> float:
    """The spread that rounding leaves in a picture with no noise."""
    low, high, *_ = cv2.minMaxLoc(values, valid.view(np.uint8))
    rounding = max(FLOAT_PRECISION * max(-low, high), 1e-3 * (high - low) * (not in_degrees), 1e-30)
    if in_degrees:
        return max(rounding, 0.003)
    stride = max(values.size // 3000, 1) | 1
    steps = np.diff(np.unique(values.flat[::stride][valid.flat[::stride]]))
    step = float(steps.min()) if steps.size else 0.0
    return max(rounding, SPREAD_OF_A_LEVEL * step * (steps.size >= FEWEST_LEVELS or step == 1))


def to_labels(frame: Frame, anomalies: list[Anomaly]) -> np.ndarray:
    """Number the anomalies from 1 by importance. A small one covers a large one; each stays in one piece."""
    labels = np.zeros(frame.shape, np.int32)
    searched, pieces = labels[frame.window], []
    for anomaly in sorted(anomalies, key=lambda anomaly: anomaly.area_px):
        piece = anomaly.mask & frame.valid[anomaly.window] & (searched[anomaly.window] == 0)
        parts = cv2.connectedComponents(piece.view(np.uint8))[1]
        piece &= parts == np.bincount(parts[piece], minlength=1).argmax()
        if np.count_nonzero(piece) >= max(MIN_AREA_PX, anomaly.area_px / 2):
            searched[anomaly.window][piece] = -1
            pieces.append((anomaly, piece))
    for label, (anomaly, piece) in enumerate(sorted(pieces, key=lambda pair: -pair[0].importance), 1):
        searched[anomaly.window][piece] = label
    return labels
