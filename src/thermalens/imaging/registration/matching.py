"""Choosing among the ways in which two pictures may overlap, or refusing to."""

from itertools import product

import numpy as np

from thermalens.imaging.alignment.canvas import centred
from thermalens.imaging.alignment.search import separation
from thermalens.imaging.geometry import Size
from thermalens.imaging.registration.shifts import MIN_OVERLAP, Correlator, Peak, sureness
from thermalens.imaging.registration.slopes import Slopes, slopes_of
from thermalens.imaging.registration.tracking import Tracker

TURNS_DEG = (-14, -7, 0, 7, 14)
SCALES = (0.87, 1.0, 1.15)
PEAKS = 4
MIN_SCORE = 0.35
MIN_LEAD = 0.25  # In sureness, over the best rival, at full overlap. Less overlap needs more.
CLEAR_LEAD = 0.6  # A rival that trails by this much in the search is not worth refining.
DISTINCT = 0.025  # Of the frame.
STILL = 0.01  # Of the frame: a smaller motion may be the sensor's fixed pattern matching itself.
MIN_ABOVE_NOISE = 2.0


def register(
    previous: np.ndarray | Slopes,
    current: np.ndarray | Slopes,
    *,
    guess: np.ndarray | None = None,
    reach: float = 0.75,
) -> np.ndarray | None:
    """The homography from `current` to `previous` pixels, or None unless the pictures allow only one.

    The pictures are (H, W) values with NaN where nothing was measured, RGB photos, or their `slopes_of`. They
    may differ from `guess` (or from lying on each other) by `reach` frames, 15 degrees and 20 % in scale.
    """
    fixed, moving = (one if isinstance(one, Slopes) else slopes_of(one) for one in (previous, current))
    if not (fixed.above_noise and moving.above_noise):
        return None
    to_current = np.eye(3) if guess is None else np.linalg.inv(guess)
    start = moving.from_picture @ to_current @ np.linalg.inv(fixed.from_picture)
    start /= start[2, 2]
    correlator, tracker = Correlator(fixed, reach), Tracker(fixed)
    peaks = correlator.peaks(moving, start, PEAKS)
    best = _winner(peaks, tracker, fixed, moving)
    if best is None and min(fixed.above_noise, moving.above_noise) >= MIN_ABOVE_NOISE:
        for scale, turn_deg in product(SCALES, TURNS_DEG):
            if (scale, turn_deg) != (1, 0):
                peaks += correlator.peaks(
                    moving, start @ centred(fixed.size, fixed.size, scale, turn_deg), PEAKS
                )
        best = _winner(sorted(peaks, key=lambda peak: -peak.evidence)[: 2 * PEAKS], tracker, fixed, moving)
    if best is None:
        return None
    homography = np.linalg.inv(best.homography @ fixed.from_picture) @ moving.from_picture
    return homography / homography[2, 2]


def _winner(peaks: list[Peak], tracker: Tracker, fixed: Slopes, moving: Slopes) -> Peak | None:
    if not peaks:
        return None
    best, lead = _contest(peaks, tracker, moving, fixed.size)
    if best.score < MIN_SCORE or best.overlap < MIN_OVERLAP or lead < MIN_LEAD:
        return None
    still = separation(np.eye(3), best.homography, fixed.size) < STILL
    return None if still and min(fixed.above_noise, moving.above_noise) < MIN_ABOVE_NOISE else best


def _contest(peaks: list[Peak], tracker: Tracker, moving: Slopes, size: Size) -> tuple[Peak, float]:
    """The best peak once refined, and its lead."""
    close = [peak for peak in peaks if sureness(peaks[0].score) - sureness(peak.score) < CLEAR_LEAD]
    refined = [tracker.refine(moving, peak.homography) for peak in close]
    best = max(refined, key=lambda peak: sureness(peak.score) * peak.overlap**0.25)
    rivals = [
        sureness(peak.score)
        for peak in refined + peaks
        if separation(best.homography, peak.homography, size) > DISTINCT and peak.overlap >= MIN_OVERLAP
    ]
    return best, (sureness(best.score) - max(rivals, default=0)) * best.overlap**0.5
