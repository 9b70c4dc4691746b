"""Automatic alignment: its accuracy, its trust and its speed. The tables of docs/alignment.md."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from benchmarks import pairs
from benchmarks.common import cpu_ms, print_table, samples
from thermalens.imaging.alignment import Alignment, align, align_rig
from thermalens.imaging.geometry import resizing, size_of, transform, translation

SEED = 400  # The settings were chosen with other seeds, and the thresholds on every other aligned pair.
HEADER = ["Cases", "Under 5 px", "Median error, px", "Trusted", "Worst trusted, px"]


@dataclass(frozen=True)
class Case:
    values: np.ndarray
    visible: np.ndarray
    truth: np.ndarray

    def error_px(self, found: np.ndarray) -> float:
        return pairs.error_px(found, self.truth, size_of(self.values), size_of(self.visible))


def load(thermal: str, visible: str) -> tuple[np.ndarray, np.ndarray]:
    folder = samples() / "registration"
    grey, colour = cv2.imread(folder / thermal, cv2.IMREAD_GRAYSCALE), cv2.imread(folder / visible)
    return grey, cv2.cvtColor(colour, cv2.COLOR_BGR2RGB)


def aligned_pairs() -> list[tuple[np.ndarray, np.ndarray]]:
    rows = csv.DictReader((samples() / "registration/aligned.csv").read_text().splitlines())
    return [load(row["thermal"], row["visible"]) for row in rows]


def warped(values: np.ndarray, visible: np.ndarray, rng: np.random.Generator, bend: float = 0.0) -> Case:
    """The thermogram under a random warp, with a black border."""
    truth = pairs.random_warp(size_of(values), rng, bend=bend)
    return Case(cv2.warpPerspective(values, np.linalg.inv(truth), size_of(values)), visible, truth)


def cropped(values: np.ndarray, visible: np.ndarray, rng: np.random.Generator, *, zoom: bool) -> Case:
    """One of the pictures cut to between a third and a half of each side, anywhere."""
    size = np.array(size_of(values))
    width, height = part = (size / rng.uniform(2, 3)).astype(int)
    x, y = rng.integers(size - part)
    if zoom:
        return Case(values, visible[y : y + height, x : x + width], translation(-x, -y))
    return Case(values[y : y + height, x : x + width], visible, translation(x, y))


def sift(values: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """OpenCV's SIFT with the ratio test and RANSAC, as it comes."""
    finder = cv2.SIFT_create()
    thermal_points, thermal_marks = finder.detectAndCompute(values, None)
    photo_points, photo_marks = finder.detectAndCompute(cv2.cvtColor(visible, cv2.COLOR_RGB2GRAY), None)
    matches = cv2.BFMatcher().knnMatch(thermal_marks, photo_marks, k=2)
    good = [first for first, second in matches if first.distance < 0.8 * second.distance]
    ends = np.array([(*thermal_points[m.queryIdx].pt, *photo_points[m.trainIdx].pt) for m in good])
    found = cv2.findHomography(ends[:, :2], ends[:, 2:], cv2.RANSAC, 5.0)[0] if len(good) >= 4 else None
    return np.eye(3) if found is None else found


def summary(results: list[tuple[float, bool]]) -> list[object]:
    errors, trusted = np.array(results).T
    worst = f"{errors[trusted > 0].max():.1f}" if trusted.any() else "none"
    return [
        len(errors),
        f"{(errors < 5).mean():.0%}",
        f"{np.median(errors):.1f}",
        f"{trusted.mean():.0%}",
        worst,
    ]


def scored(case: Case, alignment: Alignment | None = None) -> tuple[float, bool]:
    alignment = alignment or align(case.values, case.visible)
    return case.error_px(alignment.homography), alignment.trusted


def landmarks() -> Iterator[tuple[float, bool]]:
    for pair in json.loads((samples() / "registration/real/truth.json").read_text())["pairs"].values():
        found = align(*load(f"real/{pair['thermal']}", f"real/{pair['visible']}"))
        misses = transform(found.homography, pair["thermal_points"]) - pair["visible_points"]
        yield np.hypot(*misses.T).mean(), found.trusted


def real_rows() -> Iterator[list[object]]:
    rng, real = np.random.default_rng(SEED), aligned_pairs()
    cases = [warped(*pair, rng) for _ in range(3) for pair in real]
    results = [scored(case) for case in cases]
    yield ["Warped, all 60 pairs", *summary(results)]
    yield ["Warped, the other 30 pairs", *summary(results[1::2])]
    yield [
        "Warped, SIFT",
        *summary([(c.error_px(sift(c.values, c.visible)), False) for c in cases[:60]])[:3],
        "",
        "",
    ]
    yield ["Warped, and each corner moved by 2 %", *summary([scored(warped(*p, rng, 0.02)) for p in real])]
    yield [
        "Wide photo, the other 30 pairs",
        *summary([scored(cropped(*p, rng, zoom=False)) for p in real[1::2]]),
    ]
    yield [
        "Zoom photo, the other 30 pairs",
        *summary([scored(cropped(*p, rng, zoom=True)) for p in real[1::2]]),
    ]
    yield ["Unaligned pairs, at their landmarks", *summary(list(landmarks()))]
    strangers = [align(case.values, real[(n + 23) % 60][1]).trusted for n, case in enumerate(cases[:60])]
    yield ["Different scenes", len(strangers), "", "", f"{np.mean(strangers):.0%}", ""]


def simulated_rows() -> Iterator[list[object]]:
    rng = np.random.default_rng(SEED)
    scenes = [pairs.bare, pairs.road, pairs.corner, pairs.tiles, pairs.patched_road, pairs.yard]
    for scene, frames in [*((scene, 1) for scene in scenes), (pairs.road, 6), (pairs.patched_road, 6)]:
        results = []
        for size in [(320, 256), (160, 120), (80, 60)] * (6 if frames == 1 else 2):
            truth, guess = pairs.random_rig(size, rng.uniform(0.5, 0.8), rng)
            shots = [pairs.make_pair(scene, truth, size, rng) for _ in range(frames)]
            results.append(scored(Case(*shots[0], truth), align_rig(shots, guess)))
        yield [scene.__name__.replace("_", " ").capitalize(), frames, *summary(results)]


def speed_rows() -> Iterator[list[object]]:
    rng, real = np.random.default_rng(SEED), aligned_pairs()
    cases = [warped(*pair, rng) for pair in real[1::2]]
    times = [cpu_ms(*(partial(way, c.values, c.visible) for way in (align, sift)), repeats=1) for c in cases]
    yield ["Mean of 30 warped pairs", *np.mean(times, axis=0).round().astype(int)]
    values, visible = real[1]
    large, guess = cv2.resize(visible, (4000, 3000)), resizing(size_of(visible), (4000, 3000))
    yield [
        "A 12-megapixel photo, with a guess",
        round(cpu_ms(partial(align, values, large, guess=guess))[0]),
        "",
    ]
    yield ["Different scenes: the whole search", round(cpu_ms(partial(align, values, real[30][1]))[0]), ""]


if __name__ == "__main__":
    print_table(["Real pictures", *HEADER], real_rows())
    print_table(["Simulated scene", "Frames", *HEADER], simulated_rows())
    print_table(["Processor time, ms", "align", "SIFT"], speed_rows())
