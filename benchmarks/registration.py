"""Registration of two pictures from one camera. The table of docs/registration.md."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from benchmarks import pairs
from benchmarks.common import cpu_ms, print_table, samples
from thermalens.imaging.geometry import Size, size_of, translation
from thermalens.imaging.motion import centred
from thermalens.imaging.registration import register
from thermalens.simulation.fields import fractal_noise
from thermalens.simulation.sensor import observe, random_sensor

SEED = 100  # The settings were chosen with seeds under 10.
FRAME = (320, 240)
Shots = tuple[
    np.ndarray, np.ndarray, np.ndarray
]  # Two pictures, and the homography from the second to the first.


def two_views(
    scene: np.ndarray, size: Size, shift: float, turn_deg: float, zoom: float, rng: np.random.Generator
) -> Shots:
    """Two views of a scene, `shift` frames apart, through one simulated sensor with a changing gain."""
    sensor, heading = random_sensor(rng), rng.uniform(0, 2 * np.pi)
    apart = shift * np.array([np.cos(heading), np.sin(heading)]) * size
    first = translation(*-apart / 2) @ centred(size, size_of(scene))
    second = translation(*apart / 2) @ centred(
        size, size_of(scene), 1 + rng.uniform(-zoom, zoom), rng.uniform(-turn_deg, turn_deg)
    )
    previous, current = (
        rng.uniform(0.7, 1.4) * observe(cv2.warpPerspective(scene, np.linalg.inv(view), size), sensor, rng)
        for view in (first, second)
    )
    return previous, current, np.linalg.solve(first, second)


def neighbours(scene: np.ndarray, rng: np.random.Generator, size: Size = FRAME) -> Shots:
    return two_views(scene, size, rng.uniform(0, 0.08), 1.5, 0.015, rng)


def stills(scene: np.ndarray, rng: np.random.Generator, size: Size = FRAME) -> Shots:
    """30 to 80 % overlap."""
    return two_views(scene, size, rng.uniform(0.2, 0.6), 12, 0.15, rng)


def panel(scene: pairs.Scene, rng: np.random.Generator, *, texture_k: float = 0.0) -> np.ndarray:
    materials = scene(rng)
    return 20 + 0.7 * materials + texture_k * fractal_noise(materials.shape, 32, rng)


def summary(cases: list[Shots]) -> list[object]:
    results = [(register(previous, current), truth, size_of(current)) for previous, current, truth in cases]
    errors = np.array(
        [pairs.error_px(found, truth, size, size) for found, truth, size in results if found is not None]
    )
    figures = [f"{np.median(errors):.2f}", f"{errors.max():.1f}"] if len(errors) else ["", ""]
    times = [cpu_ms(partial(register, previous, current), repeats=1) for previous, current, _ in cases[:11]]
    return [len(cases), len(errors), *figures, f"{np.median(times):.0f}"]


def rows(rng: np.random.Generator) -> Iterator[list[object]]:
    folder = samples() / "registration/aligned"
    for band, what in (("thermal", "thermograms"), ("visible", "photos")):
        real = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) / 25.0 for path in sorted(folder.glob(f"*_{band}.*"))]
        cases = [stills(scene, rng, (scene.shape[1] // 2, scene.shape[0] // 2)) for scene in real]
        yield [f"Stills cut from real {what}", *summary(cases)]
        strangers = [(case[0], cases[(n + 23) % 60][1], case[2]) for n, case in enumerate(cases)]
        yield [f"Unrelated real {what}", *summary(strangers)]
    for views in (neighbours, stills):
        for name, scene, texture_k in [
            ("patches", pairs.yard, 0.05),
            ("faint texture", pairs.bare, 0.1),
            ("a grid, with faint texture", pairs.tiles, 0.1),
            ("a grid alone", pairs.tiles, 0.0),
            ("straight lines alone", pairs.road, 0.0),
            ("nothing but the sensor's pattern", pairs.bare, 0.0),
        ]:
            cases = [views(panel(scene, rng, texture_k=texture_k), rng) for _ in range(20)]
            yield [f"Simulated {views.__name__}: {name}", *summary(cases)]


if __name__ == "__main__":
    header = ["Pictures", "Pairs", "Answered", "Median error, px", "Worst, px", "ms"]
    print_table(header, rows(np.random.default_rng(SEED)))
