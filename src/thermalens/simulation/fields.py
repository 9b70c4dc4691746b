"""Random fields and shapes that the simulators build their scenes from."""

import cv2
import numpy as np


def smooth_noise(shape: tuple[int, int], scale_px: float, rng: np.random.Generator) -> np.ndarray:
    """A float32 (H, W) field of about unit spread whose features are about `scale_px` across."""
    height, width = shape
    knots = rng.standard_normal((int(height / scale_px) + 2, int(width / scale_px) + 2), np.float32)
    return cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal_noise(
    shape: tuple[int, int], scale_px: float, rng: np.random.Generator, *, roughness: float = 0.6
) -> np.ndarray:
    """Like `smooth_noise`, with detail down to the pixel. Each octave is `roughness` times as strong."""
    octaves = np.arange(max(int(np.log2(scale_px)), 0) + 1)
    weights = roughness**octaves / np.linalg.norm(roughness**octaves)
    field = np.zeros(shape, np.float32)
    for octave, weight in zip(octaves, weights, strict=True):
        field += float(weight) * smooth_noise(shape, scale_px / 2**octave, rng)
    return field


def blob(
    centre: tuple[float, float], radius: float, rng: np.random.Generator, *, stretch: float = 1.6
) -> np.ndarray:
    """A closed, irregular (N, 2) ring with about the area of a disc of `radius`, turned at random."""
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    lobes = sum(
        rng.uniform(0, 0.25 / k) * np.cos(k * angle + rng.uniform(0, 2 * np.pi)) for k in (2, 3, 4, 5)
    )
    aspect = np.sqrt(rng.uniform(1, stretch))
    ring = radius * (1 + lobes) * (aspect * np.cos(angle) + 1j * np.sin(angle) / aspect)
    ring = ring * np.exp(1j * rng.uniform(0, np.pi))
    return np.column_stack([ring.real, ring.imag]) + centre


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """A size drawn so that each octave between `low` and `high` is as likely as the next."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
