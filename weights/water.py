"""Train the shipped `water` model on simulated panels.

    python weights/water.py train first --optimiser adamw
    python weights/water.py train second --start first/last.safetensors --seed 2 --compile
    python weights/water.py export second

The shipped weights come from two such runs on part of an H100. Longer ones would do better.
"""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from thermalens.datasets.example import IGNORED
from thermalens.imaging.levels import level_and_contrast
from thermalens.models.card import Card, Network
from thermalens.models.loading import SHIPPED_FOLDER
from thermalens.models.segmenter import load_segmenter
from thermalens.simulation.honeycomb.stills import FRAME_SIZE, random_stills
from thermalens.simulation.honeycomb.wear import wear
from thermalens.training.augmentation import flips
from thermalens.training.fitting import fit
from thermalens.training.loop import LAST
from thermalens.training.losses import cross_entropy, dice
from thermalens.training.pool import Batch, Pair
from thermalens.training.presets import Preset

CARD = Card(
    classes=("water",),
    input="thermal",
    long_side_px=max(FRAME_SIZE),
    network=Network(name="resunet-cbam-dw", width=8),
    trained_on="Simulated honeycomb panels only: it has seen no real water.",
)
PRESET = Preset(minutes=8, weight_decay=0.05, checks=8)
TRAINING, VALIDATION = 1, 2  # Streams of random numbers. The benchmarks draw from others.
VALIDATION_PANELS = 400
FRESH_PANELS, VIEWS = 2, 3  # What each step adds to the pool: about what the workers make meanwhile.
POOL_STEPS = 2500
# The first size is compiled. The others, slower, teach that sizes need not halve evenly.
USUAL_CROP, OTHER_CROPS, OTHER_EVERY = (192, 192), [(206, 206), (206, 206), (240, 320), (120, 160)], 10
ALARM_WEIGHT = 0.07
ALARM_CLEARANCE_PX = 8


def examples(seed: tuple[int, ...], panels: int, views: int) -> list[Pair]:
    rng = np.random.default_rng(seed)
    stills = [
        (wear(frame_c, rng), wet) for _ in range(panels) for frame_c, wet in random_stills(rng, views=views)
    ]
    return [
        (level_and_contrast(values).astype(np.float16), np.where(np.isnan(values), np.uint8(IGNORED), wet))
        for values, wet in stills
    ]


class FreshPanels(Dataset):
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __getitem__(self, step: int) -> list[np.ndarray]:
        cv2.setNumThreads(1)
        pairs = examples((TRAINING, self.seed, step), FRESH_PANELS, VIEWS)
        return [np.stack(part) for part in zip(*pairs, strict=True)]


def batches(seed: int, batch: int, workers: int, device: str) -> Iterator[Batch]:
    """Crops from a pool on the device, whose oldest frames give way to new ones at every step."""
    fresh = FRESH_PANELS * VIEWS
    pictures = torch.empty(POOL_STEPS * fresh, 2, *FRAME_SIZE[::-1], dtype=torch.float16, device=device)
    masks = torch.empty_like(pictures[:, 0], dtype=torch.uint8)
    loader = DataLoader(
        FreshPanels(seed), None, sampler=itertools.count(), num_workers=workers, collate_fn=list
    )
    rng = np.random.default_rng(seed)
    for step, new in enumerate(loader):
        for pool, part in zip((pictures, masks), new, strict=True):
            staged = torch.from_numpy(part).pin_memory() if pool.is_cuda else torch.from_numpy(part)
            pool[step % POOL_STEPS * fresh :][:fresh].copy_(staged, non_blocking=True)
        if step < batch:
            continue
        rows, columns = (
            OTHER_CROPS[rng.integers(len(OTHER_CROPS))]
            if (step - batch + 1) % OTHER_EVERY == 0
            else USUAL_CROP
        )
        top, left = rng.integers(FRAME_SIZE[1] - rows + 1), rng.integers(FRAME_SIZE[0] - columns + 1)
        chosen = torch.randint(min(step + 1, POOL_STEPS) * fresh, (batch,), device=device)
        window = np.s_[..., top : top + rows, left : left + columns]
        yield flips(pictures[window][chosen].float(), masks[window][chosen])


def loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Pixel losses barely notice a small false alarm, so each picture also pays for its worst one."""
    reach = ALARM_CLEARANCE_PX
    near_water = functional.max_pool2d((masks == 1)[:, None].float(), (2 * reach + 1, 1), 1, (reach, 0))
    near_water = functional.max_pool2d(near_water, (1, 2 * reach + 1), 1, (0, reach))
    worst = logits.masked_fill((near_water > 0) | (masks == IGNORED)[:, None], -20).amax((1, 2, 3))
    alarms = functional.softplus(worst).mean()
    return 2 * cross_entropy(logits, masks) + dice(logits, masks) + ALARM_WEIGHT * alarms


def train(options: argparse.Namespace) -> None:
    fit(
        CARD,
        batches(options.seed, options.batch, options.workers, options.device),
        examples((VALIDATION,), options.validation, 1),
        out=options.run,
        preset=replace(
            PRESET,
            minutes=options.minutes,
            learning_rate=options.learning_rate,
            optimiser=options.optimiser,
            compiled=options.compile,
        ),
        start=options.start and load_segmenter(options.start),
        loss=loss,
        device=options.device,
        seed=options.seed,
    )


def ship(options: argparse.Namespace) -> None:
    from thermalens.training.exporting import export

    validation = examples((VALIDATION,), options.validation, 1)
    card = export(load_segmenter(options.run / LAST), SHIPPED_FOLDER / "water.onnx", validation)
    print(card.model_dump_json(indent=2))


if __name__ == "__main__":
    steps = {"train": train, "export": ship}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("run", type=Path, help="the folder for checkpoints")
    parser.add_argument("--start", type=Path, help="a checkpoint to go on from, with a new --seed")
    parser.add_argument("--minutes", type=float, default=PRESET.minutes)
    parser.add_argument("--learning-rate", type=float, default=5e-3)
    parser.add_argument("--optimiser", choices=["muon", "adamw"], default="muon")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--validation", type=int, default=VALIDATION_PANELS, help="how many panels")
    parser.add_argument("--workers", type=int, default=7)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    steps[arguments.step](arguments)
