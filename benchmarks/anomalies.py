"""The tables of docs/anomalies.md. Name some of simulated, real, clutter and speed to run only those."""

import csv
import sys
from collections import Counter, defaultdict
from functools import partial

import cv2
import numpy as np

import thermalens
from benchmarks.common import cpu_ms, print_table, samples
from thermalens.imaging.anomalies import find_anomalies
from thermalens.imaging.contrast import measure_regions
from thermalens.simulation.scenes import NUISANCES, random_scene

SEED = 1000  # Development used seeds under 100.
SCENES = 60
MIN_IOU = 0.25
MIN_SHARE_IN_BOX = 0.5


def matches(truth: np.ndarray, labels: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of a true and a found label whose IoU is enough. Each label is in one pair at most."""
    rows, columns = int(truth.max()) + 1, int(labels.max()) + 1
    shared = np.bincount((truth * columns + labels).ravel(), minlength=rows * columns).reshape(rows, columns)
    iou = (shared / np.maximum(shared.sum(0) + shared.sum(1)[:, None] - shared, 1))[1:, 1:]
    pairs = []
    while iou.size and iou.max() >= MIN_IOU:
        true, found = np.unravel_index(iou.argmax(), iou.shape)
        pairs.append((int(true) + 1, int(found) + 1))
        iou[true], iou[:, found] = 0, 0
    return pairs


def tally(truth: np.ndarray, labels: np.ndarray) -> Counter[str]:
    found = len(matches(truth, labels))
    return Counter(found=found, missed=int(truth.max()) - found, false=int(labels.max()) - found)


def f1(counts: Counter[str]) -> str:
    return f"{2 * counts['found'] / (2 * counts['found'] + counts['missed'] + counts['false']):.2f}"


def otsu(values: np.ndarray, polarity: str, roi: np.ndarray | None = None) -> np.ndarray:
    """The baseline: one threshold for the whole picture, and parts of 10 pixels or more."""
    inside = np.isfinite(values) & (True if roi is None else roi > 0)
    signed = np.where(inside, values if polarity == "warm" else -values, np.nan)
    grey = cv2.normalize(
        np.nan_to_num(signed, nan=np.nanmin(signed)), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
    )
    threshold = cv2.threshold(grey[inside][None], 0, 1, cv2.THRESH_OTSU)[0]
    _, parts, stats, _ = cv2.connectedComponentsWithStats((grey > threshold).view(np.uint8))
    return cv2.connectedComponents(((parts > 0) & (stats[parts, cv2.CC_STAT_AREA] >= 10)).view(np.uint8))[1]


def simulated() -> None:
    rng, rows, errors = np.random.default_rng(SEED), [], []
    for name in ("none", *NUISANCES, "each at even odds"):
        counts: Counter[str] = Counter()
        for index in range(SCENES):
            extras = (
                (name,) if name in ("none", *NUISANCES) else tuple(n for n in NUISANCES if rng.random() < 0.5)
            )
            sign, polarity = ((1, "warm"), (-1, "cold"))[index % 2]
            scene = random_scene(rng, defects=int(rng.integers(1, 6)), sign=sign, nuisances=extras)
            labels = find_anomalies(scene.values, polarity, unit=scene.unit)
            counts += tally(scene.labels, labels)
            if scene.unit == "celsius":
                figures = measure_regions(scene.values, labels)
                pairs = matches(scene.labels, labels)
                errors += [
                    figures[found - 1].contrast / scene.contrasts_k[true - 1] - 1 for true, found in pairs
                ]
            sound = random_scene(rng, defects=0, nuisances=extras)
            counts["alarms"] += int(find_anomalies(sound.values, "both", unit=sound.unit).max())
        rows.append(
            [name, counts["found"] + counts["missed"], f1(counts), f"{counts['alarms'] / SCENES:.2f}"]
        )
    print_table(["Further nuisance", "Defects", "F1", "Findings per sound frame, both polarities"], rows)
    low, middle, high = np.percentile(errors, [5, 50, 95])
    print(f"Contrast error of {len(errors)}: median {middle:+.0%}, 90 % from {low:+.0%} to {high:+.0%}\n")


def real() -> None:
    rows = []
    for name, pattern in (
        ("thermal_insulation_uav", "*grey*"),
        ("thermal_panels", "*"),
        ("thermal_cfrp_sequence", "*"),
    ):
        folder = samples() / name
        ours: Counter[str] = Counter()
        baseline: Counter[str] = Counter()
        for path in sorted((folder / "images").glob(pattern)):
            if path.stem == "pipe":
                continue
            values = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32)
            mask, roi_path = (
                cv2.imread(str(folder / "masks" / f"{path.stem}.png"), 0),
                folder / "roi" / f"{path.stem}.png",
            )
            roi = cv2.imread(str(roi_path), 0) if roi_path.exists() else np.ones_like(mask)
            truth = cv2.connectedComponents(mask * (roi > 0))[1]
            polarity = "cold" if path.stem == "aerospace" else "warm"
            ours += tally(truth, find_anomalies(values, polarity, roi, "relative"))
            baseline += tally(truth, otsu(values, polarity, roi))
        rows.append([f"`{name}`", ours["found"], ours["missed"], ours["false"], f1(ours), f1(baseline)])
    print_table(["Data", "Found", "Missed", "False", "F1", "F1 of Otsu's threshold"], rows)


def clutter() -> None:
    folder, boxes = samples() / "thermal_hotspots_electrical", defaultdict(list)
    with (folder / "boxes.csv").open() as file:
        for row in csv.DictReader(file):
            boxes[row["id"]].append(np.s_[int(row["y0"]) : int(row["y1"]), int(row["x0"]) : int(row["x1"])])
    ranks, counts = [], []
    for name, own in boxes.items():
        thermal = thermalens.read(folder / "images" / f"{name}.jpg").thermal
        labels = find_anomalies(thermal.values, "both", unit=thermal.unit)
        areas = np.bincount(labels.ravel())
        shares = [np.bincount(labels[box].ravel(), minlength=len(areas))[1:] / areas[1:] for box in own]
        ranks.append([min(np.flatnonzero(share >= MIN_SHARE_IN_BOX) + 1, default=np.inf) for share in shares])
        counts.append(labels.max())
    best, every = np.array([min(own) for own in ranks]), np.concatenate(ranks)
    shares = [np.isfinite(best).mean(), (best == 1).mean(), np.isfinite(every).mean()]
    print_table(
        ["Pictures", "With a box found", "As finding 1", "Boxes found", "Findings a picture: median, most"],
        [[len(best), *(f"{share:.0%}" for share in shares), f"{np.median(counts):.0f}, {max(counts)}"]],
    )


def speed() -> None:
    rng = np.random.default_rng(SEED)
    groups = {
        f"Simulated, {width}x{height}, {defects} defects": [
            random_scene(rng, defects=defects, size=(width, height)).values for _ in range(8)
        ]
        for width, height in ((160, 120), (320, 240), (640, 512), (1280, 1024))
        for defects in (0, 3)
    }
    for make in ("flir", "dji"):
        thermals = (
            thermalens.read(path).thermal for path in sorted((samples() / "cameras" / make).iterdir())
        )
        groups[f"`cameras/{make}`"] = [thermal.values for thermal in thermals if thermal]
    rows = []
    for name, frames in groups.items():
        rivals = ((partial(find_anomalies, v), partial(cv2.GaussianBlur, v, (31, 31), 0)) for v in frames)
        ours_ms, blur_ms = np.array([cpu_ms(*pair, repeats=3) for pair in rivals]).T
        ratios = ours_ms / blur_ms
        rows.append([name, f"{np.median(ours_ms):.0f}", f"{np.median(ratios):.0f}", f"{ratios.max():.0f}"])
    print_table(["Frames", "Median ms", "Times the blur: median", "Worst"], rows)


if __name__ == "__main__":
    for table in (simulated, real, clutter, speed):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
