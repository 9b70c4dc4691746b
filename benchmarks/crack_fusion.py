"""The drone paper's first experiment: does the thermogram help a crack network that knows only photos?

python -m benchmarks.crack_fusion [simulated] [real] [--pairs N] [--methods NAME ...]
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from benchmarks.common import print_table, samples
from benchmarks.cracks import scores
from thermalens.cameras.reading import read
from thermalens.imaging.alignment import align
from thermalens.imaging.enhancement import clahe, plateau_equalise
from thermalens.imaging.fusion import FUSIONS, fuse
from thermalens.imaging.geometry import resizing, size_of, warp
from thermalens.models.cracks import find_cracks
from thermalens.models.loading import load_model
from thermalens.simulation.cracks.pairs import LIGHTS, random_pair

SEED = 5000
SLACKS_PX = (0, 2)
OPTIONS = {"deep": {"network": "resnet18.a1_in1k"}}


@dataclass(frozen=True, eq=False)
class Case:
    photo: np.ndarray
    values: np.ndarray
    homography: np.ndarray
    mask: np.ndarray


def found_in(photo: np.ndarray) -> np.ndarray:
    return find_cracks(photo, None, load_model("cracks", threads=1)) > 0


def published(case: Case, method: str, sign: int) -> np.ndarray:
    """Grey pictures, as the paper's networks take them."""
    thermal = plateau_equalise(sign * warp(case.values, case.homography, size_of(case.photo)))
    grey = cv2.cvtColor(clahe(case.photo), cv2.COLOR_RGB2GRAY)
    return found_in(cv2.merge([fuse(thermal, grey, method, **OPTIONS.get(method, {}))] * 3))


def thermogram_alone(case: Case) -> np.ndarray:
    found = find_cracks(None, case.values, load_model("cracks", threads=1)) > 0
    return warp(found, case.homography, size_of(case.photo))


def ours(case: Case) -> np.ndarray:
    return (
        find_cracks(case.photo, case.values, load_model("cracks", threads=1), homography=case.homography) > 0
    )


METHODS: dict[str, Callable[[Case], np.ndarray]] = {
    "photo": lambda case: found_in(case.photo),
    "photo, CLAHE": lambda case: found_in(clahe(case.photo)),
    "thermogram": thermogram_alone,
    **{
        method + suffix: partial(published, method=method, sign=sign)
        for method in FUSIONS
        for suffix, sign in [("", 1), (", inverted", -1)]
    },
    "ours": ours,
}


def simulated(count: int) -> Iterator[tuple[str, list[Case]]]:
    for light in LIGHTS:
        pairs = [random_pair(SEED + index, light=light) for index in range(count)]
        homography = resizing(size_of(pairs[0].thermal_c), size_of(pairs[0].photo))
        yield light, [Case(pair.photo, pair.thermal_c, homography, pair.mask) for pair in pairs]


def real(count: int) -> Iterator[tuple[str, list[Case]]]:
    """Pairs at even steps through the test split, each aligned as well as `align` can."""
    folder = samples() / "cracks_rgbt"
    with (folder / "index.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    for light, dark in [("good", "0"), ("dark", "1")]:
        names = [row["id"] for row in rows if row["dark"] == dark]
        cases, trusted = [], 0
        for index in np.unique(np.linspace(0, len(names) - 1, count).astype(int)):
            photo = read(folder / "visible" / f"{names[index]}.jpg", role="visible").visible
            values = read(folder / "thermal" / f"{names[index]}.jpg", role="thermal").thermal.values
            alignment = align(values, photo, guess=np.eye(3))
            trusted += alignment.trusted
            mask = cv2.imread(str(folder / "masks" / f"{names[index]}.png"), cv2.IMREAD_GRAYSCALE) > 0
            cases.append(Case(photo, values, alignment.homography if alignment.trusted else np.eye(3), mask))
        yield f"{light} ({len(cases)} pairs, {trusted} aligned)", cases


def f1(method: str, cases: list[Case]) -> str:
    found = [METHODS[method](case) for case in cases]
    exact, near = (scores([case.mask for case in cases], found, slack)[2] for slack in SLACKS_PX)
    return f"{exact:.3f} ({near:.2f})"


def main() -> None:
    sets = {"simulated": simulated, "real": real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--pairs", type=int, default=16, help="for each kind of light")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    for name in options.sets:
        lights = dict(sets[name](options.pairs))
        rows = ([method, *(f1(method, cases) for cases in lights.values())] for method in options.methods)
        print_table(["F1 (within 2 px)", *lights], rows)


if __name__ == "__main__":
    main()
