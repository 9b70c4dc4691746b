"""SOAP (Vyas et al., 2024): Adam, run along the axes in which a kernel's gradients vary independently."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

MEMORY = 0.99  # Of the gradients' squares and covariances.
REFRESH_STEPS = 20  # Between eigendecompositions, which would otherwise cost more than the network.
MAX_GRADIENT_NORM = 1.0  # One wild batch would stay in those memories for hundreds of steps.


class Soap(torch.optim.Optimizer):
    """Each group of weights has an `lr`, a `momentum` and a `weight_decay`. Vectors get plain AdamW."""

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        used = [(w, group) for group in self.param_groups for w in group["params"] if w.grad is not None]
        torch.nn.utils.clip_grad_norm_([weight for weight, _ in used], MAX_GRADIENT_NORM)
        for weight, group in used:
            # A kernel has three axes: outputs, inputs and places.
            gradient = weight.grad.flatten(min(weight.ndim - 1, 2)).squeeze().contiguous()
            direction = _direction(gradient, self.state[weight], group["momentum"])
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"])
        return loss


def _direction(gradient: Tensor, state: dict[str, Any], momentum: float) -> Tensor:
    if not state:
        sides = gradient.shape if gradient.ndim > 1 else ()
        state.update(steps=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["covariances"] = [gradient.new_zeros(side, side) for side in sides]
    steps = state["steps"] = state["steps"] + 1
    for axis, covariance in enumerate(state["covariances"]):
        rows = gradient.movedim(axis, 0).flatten(1)
        covariance.lerp_(rows @ rows.T, 1 - MEMORY)
    if steps < REFRESH_STEPS or steps % REFRESH_STEPS == 0:
        state["bases"] = [_eigenvectors(covariance) for covariance in state["covariances"]]
    bases = state["bases"]
    mean = state["mean"].lerp_(gradient, 1 - momentum) / (1 - momentum**steps)
    square = state["square"].lerp_(_turned(gradient, bases).square(), 1 - MEMORY) / (1 - MEMORY**steps)
    return _turned(_turned(mean, bases) / (square.sqrt() + 1e-10), [basis.T for basis in bases])


def _eigenvectors(covariance: Tensor) -> Tensor:
    return torch.linalg.eigh(covariance.double())[1].to(covariance.dtype)


def _turned(tensor: Tensor, bases: Sequence[Tensor]) -> Tensor:
    """Each product moves the first axis to the end, so that after the last they are in order again."""
    for basis in bases:
        tensor = torch.tensordot(tensor, basis, ([0], [0]))
    return tensor
