"""The presets, and the schedules, sampling, augmentation and losses that they name."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from thermalens.datasets.example import IGNORED
from thermalens.errors import UsageError
from thermalens.training.augmentation import augmentation
from thermalens.training.losses import LOSSES
from thermalens.training.pool import Pool, rarity_odds
from thermalens.training.presets import PRESETS, Preset, learning_rate
from thermalens.training.validating import validate

CPU = torch.device("cpu")


def test_restarts_are_pytorchs_at_half_the_height_each_time():
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=0.5)
    reference = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, T_0=8, T_mult=2)
    for epoch, height in [(0, 1), (5.5, 1), (8, 1 / 2), (23, 1 / 2), (30, 1 / 4), (99, 1 / 8)]:
        reference.step(epoch)
        assert learning_rate(PRESETS["texture"], epoch / 100) == pytest.approx(
            height * reference.get_last_lr()[0]
        )


def test_the_default_schedule_warms_up_and_ends_at_zero():
    start, peak, end = (learning_rate(PRESETS["default"], progress) for progress in (0, 0.05, 1))
    assert end == 0 < start < peak / 50


@pytest.mark.parametrize("change", [{"minutes": -1}, {"minutes": np.nan}, {"minutes": None}, {"batch": 1}])
def test_impossible_settings_are_refused(change):
    with pytest.raises(UsageError):
        replace(PRESETS["default"], **change)


def test_pictures_of_a_rare_class_are_drawn_by_its_inverse_squared_frequency():
    masks = [np.full((4, 4), label, np.uint8) for label in (0, 0, 0, 1)]
    assert rarity_odds(masks) == pytest.approx(np.array([1, 1, 1, 9]) / 12)


def test_the_cracks_preset_widens_its_targets_by_a_pixel():
    mask = np.zeros((64, 64), np.uint8)
    mask[:, 30] = 1
    _, masks = Pool([(mask[None], mask)], PRESETS["cracks"], CPU).batch(0, seed=0)
    assert masks[0, 0].nonzero().ravel().tolist() == [29, 30, 31]


def test_crops_find_a_tiny_defect_and_padding_is_ignored():
    large, small = np.zeros((400, 400), np.uint8), np.zeros((20, 20), np.uint8)
    large[390, 17] = 1
    pool = Pool(
        [(255 * m[None], m) for m in (large, small)], Preset(steps=1, crop_px=64, defect_share=1), CPU
    )
    pictures, masks = pool.batch(0, seed=0)
    assert torch.equal(pictures[:, 0] == 1, masks == 1)
    assert ((masks == 1).sum(), (masks == IGNORED).sum()) == (4, 4 * (64**2 - 20**2))


@pytest.mark.parametrize("name", ["flips", "mild", "trivial"])
def test_masks_move_with_their_pictures_and_thermal_values_stay(name):
    torch.manual_seed(0)
    masks = torch.zeros(60, 64, 80, dtype=torch.uint8)
    masks[:, 10:30, 30:70] = 1
    pictures = torch.cat([torch.rand(60, 3, 64, 80), -2.0 * masks[:, None]], dim=1)
    changed, moved = augmentation(name, 3)(pictures.clone(), masks.clone())
    assert (changed[:, 3] + 2.0 * (moved == 1)).abs().mean((1, 2)).max() < 0.04
    assert len(moved.unique(dim=0)) > 3


@pytest.mark.parametrize("classes", [1, 3])
def test_ignored_pixels_add_nothing_to_a_loss(classes):
    logits, masks = torch.randn(2, classes, 8, 8), torch.randint(2, (2, 8, 8), dtype=torch.uint8)
    loss = LOSSES["cross-entropy+dice"]
    padded = functional.pad(logits, (0, 4), value=5), functional.pad(masks, (0, 4), value=IGNORED)
    torch.testing.assert_close(loss(*padded), loss(logits, masks))


def test_the_threshold_moves_to_where_validation_is_best(tiny_card):
    timid = type("Timid", (), {"card": tiny_card, "shift": torch.zeros(1), "logits": lambda x: x})
    masks = torch.eye(8, dtype=torch.uint8)[None]
    batches = [(0.2 * masks[None] - 1.1, masks)]
    assert validate(timid, batches, LOSSES["cross-entropy"], tune_threshold=False).iou == 0
    assert validate(timid, batches, LOSSES["cross-entropy"], tune_threshold=True)[1:] == (1, 1)
