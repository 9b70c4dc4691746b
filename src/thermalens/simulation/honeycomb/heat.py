"""Heat flow in a skin that conducts sideways and warms or cools together with whatever lies against it.

C(x, y) dT/dt = k d ∇²T − h T + q, where T is the rise above the air and C the heat capacity of a unit area.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from thermalens.imaging.geometry import size_of

WATER_J_M2_K_PER_MM = 4180.0
LOSS_W_M2_K = 10.0  # Convection and radiation in still air.
# Each step is this much shorter than the one before: the last moments shape the edges that the camera sees.
STEP_RATIO = 0.5
COARSE_SIGMA_PX = 2.0  # A blur this wide leaves no trace of the grid that it ran on.


@dataclass(frozen=True)
class Skin:
    """A face sheet with its paint and adhesive. The defaults are 0.7 mm of carbon laminate."""

    capacity_j_m2_k: float = 1400.0
    diffusivity_mm2_s: float = 2.0  # Along the skin.


def evolve(
    rise_k: np.ndarray,
    mass_j_m2_k: np.ndarray,
    skin: Skin,
    *,
    seconds: float,
    mm_per_px: float,
    flux_w_m2: float = 0.0,
    steps: int = 5,
) -> np.ndarray:
    """The (H, W) rise of the skin after `seconds`, given the heat capacity that lies against it.

    Loss and conduction take turns. Each is solved exactly, so steps of any length are stable.
    """
    capacity = skin.capacity_j_m2_k + mass_j_m2_k
    skin_share = skin.capacity_j_m2_k / capacity
    settled_k = flux_w_m2 / LOSS_W_M2_K
    shares = STEP_RATIO ** np.arange(steps)
    for step_s in (seconds * shares / shares.sum()).tolist():
        rise_k = settled_k + (rise_k - settled_k) * np.exp(-LOSS_W_M2_K * step_s / capacity)
        spread = blur(rise_k, (2 * skin.diffusivity_mm2_s * step_s) ** 0.5 / mm_per_px)
        rise_k += skin_share * (spread - rise_k)
    return rise_k


def blur(field: np.ndarray, sigma_px: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with its width: a wide one runs on a smaller copy."""
    factor = int(sigma_px / COARSE_SIGMA_PX)
    if factor < 2:
        return cv2.GaussianBlur(field, (0, 0), sigma_px)
    width, height = size_of(field)
    small = cv2.resize(field, (-(-width // factor), -(-height // factor)), interpolation=cv2.INTER_AREA)
    # Averaging and enlarging add a variance of a quarter of a coarse pixel squared.
    small = cv2.GaussianBlur(small, (0, 0), ((sigma_px / factor) ** 2 - 0.25) ** 0.5)
    return cv2.resize(small, (width, height))
