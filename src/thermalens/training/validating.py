"""Scoring a module during training, without leaving the device."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from thermalens.datasets.example import IGNORED
from thermalens.models.segmenter import Segmenter
from thermalens.training.losses import Loss
from thermalens.training.pool import Batch

# The logits at which a lone class may be cut: probabilities from 0.05 to 0.95.
CUTS = torch.linspace(-3, 3, 25)


class Validated(NamedTuple):
    loss: float
    iou: float  # Of all pixels together, averaged over the classes but the background.
    shift: float  # What to add to a lone class's logit to get that IoU.


@torch.no_grad()
def validate(
    segmenter: Segmenter, batches: Iterable[Batch], loss: Loss, *, tune_threshold: bool
) -> Validated:
    classes, device = len(segmenter.card.classes), segmenter.shift.device
    cuts = CUTS.to(device) if tune_threshold else -segmenter.shift
    truths, answers = (2, len(cuts) + 1) if classes == 1 else (classes, classes)
    counts = torch.zeros(truths * answers, device=device)
    total, pixels = torch.zeros((), device=device), 0
    for pictures, masks in batches:
        logits = segmenter.logits(pictures.contiguous(memory_format=torch.channels_last)).float()
        total += loss(logits, masks) * masks.numel()
        pixels += masks.numel()
        answer = torch.bucketize(logits[:, 0].contiguous(), cuts) if classes == 1 else logits.argmax(1)
        counts += torch.bincount((masks.long() * answers + answer)[masks != IGNORED], minlength=len(counts))
    table = counts.view(truths, answers).cpu()
    if classes > 1:
        return Validated(float(total) / pixels, _mean_iou(table), 0.0)
    false, found = table.flip(1).cumsum(1).flip(1)[:, 1:]  # The pixels above each cut.
    ious = found / (table[1].sum() + false).clamp(min=1)
    return Validated(float(total) / pixels, float(ious.max()), -float(cuts[ious.argmax()]))


def _mean_iou(confusion: Tensor) -> float:
    hits = confusion.diag()
    unions = (confusion.sum(0) + confusion.sum(1) - hits)[1:]
    return float((hits[1:] / unions)[unions > 0].mean().nan_to_num())
