"""Muon (Jordan et al., 2024): momentum made orthogonal, so that a kernel learns in all directions alike."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
# The authors' quintic, five rounds of which bring every singular value near to 1.
QUINTIC, ROUNDS = (3.4445, -4.7750, 2.0315), 5
ADAM_RMS = 0.2  # The usual size of AdamW's step, which these are scaled to, so that one learning rate serves.
LEAST_SIDE = 8  # Thinner kernels (first, last, depthwise) have too few directions, and are left to AdamW.


class Muon(torch.optim.AdamW):
    """AdamW for all but the wide kernels. PyTorch's own Muon takes no convolutions.

    The kernels are padded into one stack, so a step costs few calls. That suits small networks only.
    """

    def __init__(self, weights: Sequence[Tensor], **settings: Any) -> None:
        wide = [weight for weight in weights if weight.ndim == 4 and min(weight.shape[:2]) >= LEAST_SIDE]
        thin = [weight for weight in weights if weight.ndim > 1 and all(weight is not one for one in wide)]
        vectors = [weight for weight in weights if weight.ndim <= 1]
        super().__init__(
            [{"params": wide}, {"params": thin}, {"params": vectors, "weight_decay": 0}], **settings
        )

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        loss = closure and closure()
        self._step_kernels(self.param_groups[0])
        super().step()
        return loss

    @torch.no_grad()
    def _step_kernels(self, group: dict[str, Any]) -> None:
        kernels = group["params"]
        rows, columns = [len(kernel) for kernel in kernels], [kernel[0].numel() for kernel in kernels]
        stack = kernels[0].new_zeros(len(kernels), max(rows), max(columns))
        for layer, kernel, height, width in zip(stack, kernels, rows, columns, strict=True):
            layer[:height, :width] = kernel.grad.permute(0, 2, 3, 1).flatten(1)
            kernel.grad = None  # So that AdamW passes it by.
        state = self.state[kernels[0]]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(stack))
        steps = orthogonalise(stack.lerp(state["momentum"].lerp_(stack, 1 - MOMENTUM), MOMENTUM))
        torch._foreach_mul_(kernels, 1 - group["lr"] * group["weight_decay"])
        for layer, kernel, height, width in zip(steps, kernels, rows, columns, strict=True):
            channels_last = kernel.permute(0, 2, 3, 1)
            size = group["lr"] * ADAM_RMS * max(height, width) ** 0.5
            channels_last.sub_(layer[:height, :width].view(channels_last.shape), alpha=size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Each of (N, rows, columns) with its singular values near 1, by Newton-Schulz. Padding stays zero."""
    a, b, c = QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    with torch.autocast("cuda", torch.bfloat16, enabled=matrices.is_cuda):
        for _ in range(ROUNDS):
            gram = matrices @ matrices.mT
            matrices = torch.baddbmm(
                matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a
            )
    return matrices
