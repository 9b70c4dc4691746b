"""Dividing examples for training, validation and testing, so that near twins stay on one side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import cv2
import numpy as np

from thermalens.datasets.example import IGNORED, Example
from thermalens.errors import UsageError
from thermalens.imaging.gaps import fill_gaps

HELD_OUT_SHARE = 0.1  # For validation, and as much again for testing.
TIME_BLOCKS = 10
ATTEMPTS = 50
TWIN_CORRELATION = 0.97
THUMBNAIL_PX = 32


@dataclass(frozen=True)
class Split:
    train: list[Example]
    val: list[Example]
    test: list[Example]
    method: str  # Reads on from "split": "by group".

    @property
    def parts(self) -> dict[str, list[Example]]:
        return {"train": self.train, "val": self.val, "test": self.test}


def split_examples(examples: Sequence[Example], *, at_random: bool = False, seed: int = 0) -> Split:
    """As the data set says; else 8:1:1 by group; else, for one recording, by blocks of its order.

    `at_random` is the honeycomb paper's way, which puts near twins of the test frames into training.
    """
    rng = np.random.default_rng(seed)
    if not at_random and any(example.split for example in examples):
        train, val, test = (
            [e for e in examples if (e.split or "train") == name] for name in ("train", "val", "test")
        )
        if not val:
            train, val = _hold_out(train, _units(train), HELD_OUT_SHARE, rng)
        if not train:
            raise UsageError("The index marks no picture for training.")
        return Split(train, val, test, "as the index says")
    units = list(map(str, range(len(examples)))) if at_random else _units(examples)
    unit_of = dict(zip(examples, units, strict=True))
    train, val = _hold_out(examples, units, HELD_OUT_SHARE, rng)
    rest, test = [unit_of[example] for example in train], []
    if len(set(rest)) > 1:
        train, test = _hold_out(train, rest, HELD_OUT_SHARE * len(examples) / len(train), rng)
    method = "by group" if _grouped(examples) else "by blocks of time"
    return Split(train, val, test, "at random" if at_random else method)


def select(examples: Sequence[Example], part: str, seen: Collection[str]) -> list[Example]:
    """A part that the index names, or "all", or "unseen": its test rows, else all, less those `seen`."""
    if part != "unseen":
        return [example for example in examples if part in ("all", example.split)]
    return [
        example for example in select(examples, "test", ()) or examples if example.fingerprint not in seen
    ]


def leaks(split: Split) -> list[str]:
    """Warnings of whatever would make the held-out scores look better than they are."""
    warnings = []
    thumbnails = {name: np.array([*map(_thumbnail, part)]) for name, part in split.parts.items() if part}
    grouped = _grouped([*split.train, *split.val, *split.test])
    for first, second in combinations(thumbnails, 2):
        ones, others = split.parts[first], split.parts[second]
        if grouped and (shared := sorted({e.group for e in ones} & {e.group for e in others})):
            warnings.append(f"{first} and {second} share {len(shared)} group(s), such as {shared[0]}.")
        likeness = thumbnails[first] @ thumbnails[second].T
        if twins := int((likeness.max(0) > TWIN_CORRELATION).sum()):
            one, other = np.unravel_index(likeness.argmax(), likeness.shape)
            warnings.append(
                f"{twins} of the {len(others)} {second} pictures have a near twin in {first} "
                f"({others[other].name} and {ones[one].name}), which flatters their scores."
            )
    return warnings


def has_defect(example: Example) -> bool:
    return bool(((example.mask > 0) & (example.mask != IGNORED)).any())


def _grouped(examples: Sequence[Example]) -> bool:
    return len({example.group for example in examples}) > 1


def _units(examples: Sequence[Example]) -> list[str]:
    """For each example, the name of what must stay together."""
    if _grouped(examples):
        return [example.group for example in examples]
    return [str(place * TIME_BLOCKS // len(examples)) for place in range(len(examples))]


def _hold_out(
    examples: Sequence[Example], units: list[str], share: float, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """The rest, and whole units that come near `share`, with defects on both sides if that can be."""
    names, unit_of, sizes = np.unique(units, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise UsageError("Training needs at least two pictures that are not marked as test.")
    defects = np.array([has_defect(example) for example in examples])
    target = share * len(examples)

    def attempt() -> np.ndarray:
        order = rng.permutation(len(names))
        count = np.abs(sizes[order].cumsum()[:-1] - target).argmin() + 1
        return np.isin(unit_of, order[:count])

    def flaws(held: np.ndarray) -> tuple[bool, bool, float]:
        return not defects[~held].any(), not defects[held].any(), abs(held.sum() - target)

    held = min((attempt() for _ in range(ATTEMPTS)), key=flaws)
    return list(compress(examples, ~held)), list(compress(examples, held))


def _thumbnail(example: Example) -> np.ndarray:
    """A unit vector of the picture's detail. Gradients and vignetting, which strangers share, are removed."""
    picture = example.picture
    grey = fill_gaps(picture) if picture.ndim == 2 else picture[..., 1].astype(np.float32)
    small = cv2.resize(grey, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
    small -= small.mean()
    detail = (small - cv2.GaussianBlur(small, (0, 0), THUMBNAIL_PX / 8)).ravel()
    return detail / (np.linalg.norm(detail) or 1)
