"""What an uncooled thermal camera does to the temperatures in front of it."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Sensor:
    """One camera's faults. Its stripes, fixed pattern and shading are the same in every frame."""

    blur_px: float = 0.9
    noise_k: float = 0.06
    stripes_k: float = 0.04
    pattern_k: float = 0.02
    vignetting_k: float = 0.4  # How much colder the corners read than the centre.
    seed: int = 0


def random_sensor(rng: np.random.Generator) -> Sensor:
    """A camera from the range that inspectors use."""
    return Sensor(
        blur_px=rng.uniform(0.6, 1.5),
        noise_k=rng.uniform(0.03, 0.1),
        stripes_k=rng.uniform(0.0, 0.1),
        pattern_k=rng.uniform(0.0, 0.05),
        vignetting_k=rng.uniform(-0.5, 1.2),
        seed=int(rng.integers(2**32)),
    )


def observe(scene_c: np.ndarray, sensor: Sensor, rng: np.random.Generator) -> np.ndarray:
    """The float32 (H, W) frame that `sensor` records of true temperatures."""
    height, width = scene_c.shape
    fixed = np.random.default_rng(sensor.seed)
    x, y = np.linspace(-1, 1, width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32)
    frame = cv2.GaussianBlur(scene_c.astype(np.float32), (0, 0), sensor.blur_px)
    frame -= sensor.vignetting_k * (x**2 + y[:, None] ** 2) / 2
    frame += sensor.stripes_k * fixed.standard_normal(width, np.float32)
    frame += sensor.pattern_k * fixed.standard_normal((height, width), np.float32)
    frame += sensor.noise_k * rng.standard_normal((height, width), np.float32)
    return frame
