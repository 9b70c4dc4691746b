"""`adf`: anisotropic diffusion and principal components (Bavirisetti and Dhuli 2016)."""

import cv2
import numpy as np

STEPS, RATE, EDGE = 10, 0.15, 30.0
MIN_WEIGHT_SUM = 0.2  # Anticorrelated details bring the sum near zero, and the weights would explode.


def adf(thermal: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Average the bases that diffusion leaves, and mix the details along their principal component."""
    base_t, base_v = _diffuse(thermal), _diffuse(visible)
    detail_t, detail_v = thermal - base_t, visible - base_v
    weight = _principal_weight(detail_t, detail_v)
    return (base_t + base_v) / 2 + weight * detail_t + (1 - weight) * detail_v


def _diffuse(plane: np.ndarray) -> np.ndarray:
    """Perona and Malik's diffusion over eight neighbours, with the edge repeated."""
    width = plane.shape[1] + 2
    for _ in range(STEPS):
        # Flattened, each neighbour is a fixed offset away, and what one pixel gains the other loses.
        padded = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE).ravel()
        updated = padded.copy()
        for offset, rate in ((1, RATE), (width, RATE), (width - 1, RATE / 2), (width + 1, RATE / 2)):
            step = padded[offset:] - padded[:-offset]
            flux = step * step
            flux *= -1 / EDGE**2
            np.exp(flux, out=flux)
            flux *= step
            flux *= rate
            updated[:-offset] += flux
            updated[offset:] -= flux
        plane = updated.reshape(-1, width)[1:-1, 1:-1]
    return plane


def _principal_weight(first: np.ndarray, second: np.ndarray) -> float:
    a, b = first - first.mean(), second - second.mean()
    spreads, directions = np.linalg.eigh([[np.vdot(a, a), np.vdot(a, b)], [np.vdot(a, b), np.vdot(b, b)]])
    if spreads[1] == 0:
        return 0.5
    direction = directions[:, 1]
    if abs(direction.sum()) < MIN_WEIGHT_SUM:
        direction = np.abs(direction)
    return float(direction[0] / direction.sum())
