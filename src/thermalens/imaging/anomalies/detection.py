"""The search for anomalies, and the least that it can find."""

import numpy as np

from thermalens.capture import Polarity, Unit
from thermalens.errors import choose
from thermalens.imaging.anomalies.claims import Claims
from thermalens.imaging.anomalies.frame import Anomaly, Frame, prepare, to_labels
from thermalens.imaging.anomalies.judging import needed_significance
from thermalens.imaging.anomalies.patches import find_patches
from thermalens.imaging.anomalies.sky import find_sky
from thermalens.imaging.anomalies.summits import find_summits

SIGNS = {"warm": (1,), "cold": (-1,), "both": (1, -1)}
LIMIT_SIZE_PX = 5  # A narrower spot can be found, but optics take much of its contrast.
LIMIT_SMOOTHING_LOSS = 1.2


def find_anomalies(
    values: np.ndarray,
    polarity: Polarity = "warm",
    roi: np.ndarray | None = None,
    unit: Unit = "celsius",
    *,
    sensitivity: float = 1.0,
    min_contrast_k: float = 0.5,
) -> np.ndarray:
    """Label the regions of an (H, W) thermogram that stand out from their own surround.

    Gives int32 (H, W): 0 is sound, and 1 the most important finding. Each is one connected region, outlined
    at half its peak contrast. NaN and pixels outside the (H, W) mask `roi` are neither finding nor surround.
    A `sensitivity` of 2 halves the evidence that a finding needs; `min_contrast_k` holds for degrees only.
    """
    signs = choose("polarity", polarity, SIGNS)
    frame = prepare(values, roi, unit, sensitivity=sensitivity, min_contrast_k=min_contrast_k)
    return to_labels(frame, search(frame, signs))


def search(frame: Frame, signs: tuple[int, ...]) -> list[Anomaly]:
    """The anomalies of a frame, in no order."""
    if not frame.levels:
        return []
    sky, anomalies = find_sky(frame), []
    for sign in signs:
        claims = Claims(frame.values.shape)
        find_patches(frame, sign, sky, claims)
        if sign > 0 or not (sky and sky.clear):  # Under a clear sky, the coldest things show or mirror it.
            find_summits(frame, sign, claims)
        anomalies += claims.anomalies
    return anomalies


def detection_limit(
    values: np.ndarray,
    roi: np.ndarray | None = None,
    unit: Unit = "celsius",
    *,
    sensitivity: float = 1.0,
    min_contrast_k: float = 0.5,
) -> tuple[int, float]:
    """A width in pixels, and the contrast at which a spot so wide is found on this frame's calmer surfaces.

    The contrast is NaN if nothing can be searched. Beside edges and in clutter, more is needed.
    """
    frame = prepare(values, roi, unit, sensitivity=sensitivity, min_contrast_k=min_contrast_k)
    if not frame.levels:
        return LIMIT_SIZE_PX, np.nan
    needed = needed_significance(frame, LIMIT_SIZE_PX**2 / frame.values.size)
    return LIMIT_SIZE_PX, max(frame.min_contrast, LIMIT_SMOOTHING_LOSS * needed * frame.levels[0].spread)
