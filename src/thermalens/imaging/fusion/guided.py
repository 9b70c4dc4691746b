"""`mgf`: multi-scale guided-filter fusion (Bavirisetti, Xiao, Zhao, Dhuli and Liu 2019)."""

from collections.abc import Callable

import cv2
import numpy as np

from thermalens.imaging.fusion.rules import weigh

LEVELS, WINDOW_PX, EPSILON = 4, 19, 1000.0


def mgf(thermal: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """At each level, either picture guides the smoothing of the other. Details are weighed by their size."""
    mean = _window_mean(thermal.shape)
    details = np.zeros_like(thermal)
    for _ in range(LEVELS):
        mean_t, mean_v = mean(thermal), mean(visible)
        covariance = mean(thermal * visible) - mean_t * mean_v
        next_t = _guided(thermal, mean_t, mean_v, covariance, mean)
        next_v = _guided(visible, mean_v, mean_t, covariance, mean)
        detail_t, detail_v = thermal - next_t, visible - next_v
        details += weigh(detail_t, detail_v, np.abs(detail_t), np.abs(detail_v))
        thermal, visible = next_t, next_v
    return (thermal + visible) / 2 + details


def _guided(
    guide: np.ndarray,
    mean_guide: np.ndarray,
    mean_input: np.ndarray,
    covariance: np.ndarray,
    mean: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    gain = covariance / (mean(guide * guide) - mean_guide * mean_guide + EPSILON)
    return mean(gain) * guide + mean(mean_input - gain * mean_guide)


def _window_mean(shape: tuple[int, ...]) -> Callable[[np.ndarray], np.ndarray]:
    """The mean over a window that is cut off at the picture's edge."""

    def total(plane: np.ndarray) -> np.ndarray:
        return cv2.boxFilter(
            plane, -1, (WINDOW_PX, WINDOW_PX), normalize=False, borderType=cv2.BORDER_CONSTANT
        )

    each = 1 / total(np.ones(shape, np.float32))
    return lambda plane: total(plane) * each
