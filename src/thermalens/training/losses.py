"""Losses of logits (N, classes, H, W) against uint8 masks (N, H, W). Ignored pixels count for nothing."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from thermalens.datasets.example import IGNORED

Loss = Callable[[Tensor, Tensor], Tensor]

# Keeps the Dice loss of a batch with no defect from punishing the faintest doubt in full.
DICE_SMOOTHING_PX = 32.0


def cross_entropy(logits: Tensor, masks: Tensor) -> Tensor:
    """Binary for one class."""
    counted = masks != IGNORED
    if logits.shape[1] == 1:
        losses = functional.binary_cross_entropy_with_logits(
            logits[:, 0], (masks == 1).float(), reduction="none"
        )
    else:
        losses = functional.cross_entropy(logits, masks.long(), ignore_index=IGNORED, reduction="none")
    return (losses * counted).sum() / counted.sum().clamp(min=1)


def dice(logits: Tensor, masks: Tensor) -> Tensor:
    """One minus the soft Dice of the whole batch, averaged over the classes but the background."""
    chances = logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(1)[:, 1:]
    chances = chances * (masks != IGNORED)[:, None]
    labels = masks.new_ones(chances.shape[1]).cumsum(0).view(1, -1, 1, 1)
    truth = masks[:, None] == labels
    overlap, total = (chances * truth).sum((0, 2, 3)), (chances + truth).sum((0, 2, 3))
    return 1 - ((2 * overlap + DICE_SMOOTHING_PX) / (total + DICE_SMOOTHING_PX)).mean()


LOSSES: dict[str, Loss] = {
    "cross-entropy": cross_entropy,
    "cross-entropy+dice": lambda logits, masks: cross_entropy(logits, masks) + dice(logits, masks),
}
