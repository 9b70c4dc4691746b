"""Train the shipped `water` model on simulated panels.

    python weights/water.py train first                                     # on a GPU
    python weights/water.py polish second --start first/last.safetensors    # on a CPU
    python weights/water.py export --start second/last.safetensors

The shipped weights had 8,200 steps of `train`, before the simulator made plain panels and with a lighter
penalty on alarms, and then 1,800 of `polish`. They are under-trained: give `train` more minutes if you can.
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
from thermalens.training.exporting import export
from thermalens.training.fitting import fit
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
TRAIN = Preset(minutes=8.5, batch=64, learning_rate=5e-3, checks=12)
POLISH = Preset(
    minutes=22,
    batch=6,
    crop_px=176,
    defect_share=0.15,
    augmentation="flips",
    learning_rate=3e-4,
    freeze_norms=True,
    checks=5,
)
TRAINING, VALIDATION, POLISHING = 1, 2, 3  # Streams of random numbers. The benchmarks draw from others.
VALIDATION_PANELS, POLISHING_PANELS = 250, 1200
FRESH_PANELS, VIEWS = 2, 3  # What each step adds to the pool: about what the workers make meanwhile.
POOL_STEPS, WORKERS = 2500, 4
CROPS = [(240, 320), (206, 206), (206, 206), (176, 240), (152, 200), (120, 160)]
ALARM_WEIGHT = 0.1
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


def batches(seed: int, batch: int, device: str) -> Iterator[Batch]:
    """Crops from a pool on the device, whose oldest frames give way to new ones at every step."""
    fresh = FRESH_PANELS * VIEWS
    pictures = torch.empty(POOL_STEPS * fresh, 2, *FRAME_SIZE[::-1], dtype=torch.float16, device=device)
    masks = torch.empty_like(pictures[:, 0], dtype=torch.uint8)
    loader = DataLoader(
        FreshPanels(seed), None, sampler=itertools.count(), num_workers=WORKERS, collate_fn=list
    )
    rng = np.random.default_rng(seed)
    for step, new in enumerate(loader):
        for pool, part in zip((pictures, masks), new, strict=True):
            staged = torch.from_numpy(part).pin_memory() if pool.is_cuda else torch.from_numpy(part)
            pool[step % POOL_STEPS * fresh :][:fresh].copy_(staged, non_blocking=True)
        if step < batch:
            continue
        rows, columns = CROPS[rng.integers(len(CROPS))]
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


def main(step: str, run: Path, start: Path | None, minutes: float | None, seed: int) -> None:
    first = load_segmenter(start) if start else None
    validation = examples((VALIDATION,), VALIDATION_PANELS, 1)
    if step == "export":
        print(export(first, SHIPPED_FOLDER / "water.onnx", validation).model_dump_json(indent=2))
        return
    if step == "train":
        preset, device, frames = TRAIN, "cuda", batches(seed, TRAIN.batch, "cuda")
    else:
        preset, device, frames = POLISH, "cpu", examples((POLISHING, seed), POLISHING_PANELS, 2)
    preset = replace(preset, minutes=minutes or preset.minutes)
    fit(CARD, frames, validation, out=run, preset=preset, start=first, loss=loss, device=device, seed=seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["train", "polish", "export"])
    parser.add_argument("run", type=Path, nargs="?", default="run", help="the folder for checkpoints")
    parser.add_argument("--start", type=Path, help="the checkpoint to go on from, or to export")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.step != "train" and options.start is None:
        parser.error(f"{options.step} needs --start")
    main(**vars(options))
