"""How well the surface to inspect is found, with no labels and taught, and what it costs."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import thermalens
from benchmarks.common import cpu_ms, print_table, samples
from thermalens.imaging.geometry import transform
from thermalens.models.surface import LEAVE_OUT, SURFACE, fit_dominant, fit_taught, surface_mask
from thermalens.simulation.drone import simulate_bridge, simulate_road

MASKED = ("road_lanes", "bridge_abutment")
WHOLE = ("cracks_walls/images", "cracks_deepcrack/images")
SEEDS = (101, 102, 103)


def load(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def iou(mask: np.ndarray, truth: np.ndarray) -> float:
    return float((mask & truth).sum() / (mask | truth).sum())


def random_points(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    strokes = np.zeros(truth.shape, np.int8)
    for kind, region in ((SURFACE, truth), (LEAVE_OUT, ~truth)):
        strokes.flat[rng.choice(np.flatnonzero(region), 60)] = kind
    return strokes


def random_strokes(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Four lines between random places of each kind, kept clear of the true outline as a hand would."""
    strokes = np.zeros(truth.shape, np.int8)
    for kind, region in ((SURFACE, truth), (LEAVE_OUT, ~truth)):
        inner = cv2.erode(region.astype(np.uint8), np.ones((7, 7), np.uint8))
        ends = rng.choice(cv2.findNonZero(inner).reshape(-1, 2), (4, 2))
        strokes[(cv2.polylines(np.zeros_like(inner), list(ends), False, 1, 4) & inner) > 0] = kind
    return strokes


def masked_pairs() -> Iterator[list[str]]:
    for name in MASKED:
        photo = load(samples() / f"field_pairs/visible/{name}.png")
        truth = load(samples() / f"field_pairs/surface/{name}.png")[..., 0] > 127
        row = [name, f"{truth.mean():.2f}", f"{iou(surface_mask(photo, fit_dominant([photo])), truth):.3f}"]
        for teach in (random_points, random_strokes):
            lessons = [teach(truth, np.random.default_rng(seed)) for seed in range(10)]
            scores = [iou(surface_mask(photo, fit_taught([photo], [own])), truth) for own in lessons]
            row.append(f"{np.mean(scores):.3f} (least {min(scores):.3f})")
        yield row


def whole_frames() -> Iterator[list[object]]:
    for folder in WHOLE:
        paths = sorted((samples() / folder).iterdir())
        photos = [load(path) for path in paths[3 :: len(paths) // 100][:100]]
        kept = np.array([surface_mask(photo, fit_dominant([photo])).mean() for photo in photos])
        yield [folder, len(photos), int((kept == 1).sum()), f"{kept.mean():.1%}"]


def simulated_cards() -> Iterator[list[str]]:
    for simulate in (simulate_road, simulate_bridge):
        kept, shares = [], []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                simulate(Path(folder), seed=seed)
                truth = json.loads(Path(folder, "truth.json").read_text())
                photos = [thermalens.read(path).visible for path in sorted(Path(folder).rglob("*_W.JPG"))]
            classifier = fit_dominant(photos[:: len(photos) // 6])
            for photo, frame in zip(photos, truth["frames"], strict=True):
                mask = surface_mask(photo, classifier)
                shares.append(mask.mean())
                for defect in (defect for defect in truth["defects"] if defect["part"] == frame["part"]):
                    x, y = transform(np.array(frame["visible"]), defect["outline_m"]).round().astype(int).T
                    if min(x.min(), y.min()) >= 0 and x.max() < mask.shape[1] and y.max() < mask.shape[0]:
                        kept.append(mask[y, x].all())
        yield [
            simulate.__name__.removeprefix("simulate_"),
            f"{sum(kept)} of {len(kept)}",
            f"{np.mean(shares):.0%}",
        ]


def speed() -> list[str]:
    photo = cv2.resize(load(samples() / "field_pairs/visible/road_crack.png"), (2000, 1500))
    classifier = fit_dominant([photo])
    strokes = random_strokes(surface_mask(photo, classifier), np.random.default_rng(0))
    times = cpu_ms(
        lambda: fit_dominant([photo] * 8),
        lambda: fit_taught([photo], [strokes]),
        lambda: surface_mask(photo, classifier),
    )
    return [f"{ms:.0f} ms" for ms in times]


def main() -> None:
    print_table(["Photo", "Keeping everything", "No labels", "120 points", "8 strokes"], masked_pairs())
    print_table(["Close-ups", "Photos", "Kept whole", "Area kept"], whole_frames())
    print_table(["Simulated card", "Views of defects wholly kept", "Area kept"], simulated_cards())
    print_table(["Learning from 8 photos", "Learning from strokes", "One mask"], [speed()])


if __name__ == "__main__":
    main()
