"""Painted lines, which stay cool in the sun and would cut a delamination beneath them in two."""

import cv2
import numpy as np

from thermalens.imaging.gaps import continue_into_gaps
from thermalens.imaging.parts import widen

MAX_WIDTH_PX = 21  # A line of 20 cm, seen from 7 m.
MIN_LENGTH_PX = 2 * MAX_WIDTH_PX  # Anything shorter may be a pale stain.
_MIN_BRIGHTER = 1.4  # Than the pavement beside it.
_FRINGE_PX = 3  # For the thermogram's blur, and for misalignment.


def painted_lines(photo: np.ndarray) -> np.ndarray:
    """The bool mask of the long, narrow, bright marks of an RGB photo, with their fringes."""
    bright = cv2.blur(cv2.extractChannel(photo, 0), (3, 3))  # White and yellow are both bright in red.
    beside = cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((MAX_WIDTH_PX, MAX_WIDTH_PX), np.uint8))
    marks = bright > np.float32(_MIN_BRIGHTER) * beside + 15
    _, parts, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    length_px = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    lines = marks & (length_px >= MIN_LENGTH_PX)[parts]
    return widen(lines, _FRINGE_PX)


def without_markings(values: np.ndarray, photo: np.ndarray, searched: np.ndarray) -> np.ndarray:
    """A thermogram in which the surface continues under the lines that the photo on its grid shows."""
    lines = painted_lines(photo) & searched
    known = searched & ~lines
    if not lines.any() or not known.any():
        return values
    return np.where(lines, continue_into_gaps(values, known), values)
