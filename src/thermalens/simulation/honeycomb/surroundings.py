"""What the camera sees besides the panel: the sky or the hangar past its edges, and reflections."""

import numpy as np

from thermalens.simulation.fields import log_uniform, smooth_noise
from thermalens.simulation.honeycomb.heat import blur
from thermalens.simulation.honeycomb.shapes import any_direction, anywhere, band, box, disc, paint


def cut_edges(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A float32 (H, W) field that is 1 past the panel's edges and in its gaps and cut-outs, and 0 on it."""
    beyond = np.zeros(shape, np.float32)
    middle, reach = complex(*shape[::-1]) / 2, float(np.hypot(*shape))
    outward = any_direction(rng) if rng.random() < 0.5 else complex(np.exp(1j * rng.normal(np.pi / 2, 0.1)))
    for side in rng.permutation([1, -1, 1j, -1j])[: rng.choice([1, 1, 1, 2, 2, 3, 4])]:
        normal = outward * side * np.exp(1j * rng.normal(0, 0.12))
        to_corner = abs(normal.real) * middle.real + abs(normal.imag) * middle.imag
        centre = middle + normal * (to_corner * rng.uniform(0.2, 0.9) + reach / 2)
        bend = rng.normal(0, 0.15) * (rng.random() < 0.35)
        paint(beyond, [band(centre, 2 * reach, reach, 1j * normal, bend=bend)], 1.0, replace=True)
    if rng.random() < 0.15:
        hinge_gap = band(anywhere(shape, rng), 2 * reach, log_uniform(2, 16, rng), outward)
        paint(beyond, [hinge_gap], 1.0, replace=True)
    if rng.random() < 0.05:
        size = log_uniform(25, 90, rng), log_uniform(25, 90, rng)
        cut_out = box(anywhere(shape, rng), *size, outward, rounding=rng.uniform(0, 0.3))
        paint(beyond, [cut_out], 1.0, replace=True)
    return beyond


def backdrop_k(shape: tuple[int, int], coldest_k: float, rng: np.random.Generator) -> np.ndarray:
    """Temperatures behind the panel, against the panel's own: sky with clouds, cold ground or a hangar."""
    offset_k = coldest_k * log_uniform(0.05, 1, rng) * (-1 if rng.random() < 0.8 else 0.3)
    field = 1 + log_uniform(0.01, 0.25, rng) * smooth_noise(shape, log_uniform(25, 250, rng), rng)
    field += log_uniform(0.002, 0.05, rng) * smooth_noise(shape, log_uniform(5, 25, rng), rng)
    if rng.random() < 0.4:
        for _ in range(rng.integers(2, 12)):
            along = rng.choice([1, 1j, any_direction(rng)])
            clutter = box(anywhere(shape, rng), log_uniform(20, 400, rng), log_uniform(3, 90, rng), along)
            paint(field, [clutter], rng.uniform(-0.3, 1.6), replace=True)
    return offset_k * blur(field, log_uniform(0.5, 3, rng))


def reflection(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """The soft image of a lamp, a door, the sky or the operator in the paint, from 0 to 1."""
    field = np.zeros(shape, np.float32)
    centre, size, manner = anywhere(shape, rng), log_uniform(12, 60, rng), rng.random()
    if manner < 0.55:
        along, stretch = any_direction(rng), log_uniform(1, 2, rng)
        y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
        x, y = (x - centre.real) / size, (y - centre.imag) / size
        u, v = x * along.real + y * along.imag, y * along.real - x * along.imag
        return np.exp(-((u / stretch) ** 2 + v**2) / 2)
    if manner < 0.8:
        paint(field, [band(centre, size * rng.uniform(5, 20), size, any_direction(rng))], 1.0)
    else:
        head, body = disc(centre, size / 2), box(centre + 2.5j * size, 2 * size, 4 * size, 1, rounding=1)
        paint(field, [head, body], 1.0)
    return blur(field, size * rng.uniform(0.25, 0.6))
