import torch
from torch import nn

from thermalens.training.muon import Muon, orthogonalise


def test_singular_values_come_near_one_and_padding_stays_zero():
    torch.manual_seed(0)
    padded = torch.zeros(1, 16, 90)
    padded[0, :8, :72] = torch.randn(8, 72) * torch.logspace(-1.5, 0, 8)[:, None]
    (result,) = orthogonalise(padded)
    assert ((torch.linalg.svdvals(result[:8]) - 1).abs() < 0.35).all()
    assert not result[8:].any()
    assert not result[:, 72:].any()


def test_it_recovers_a_planted_kernel_and_bias():
    torch.manual_seed(0)
    planted, learner = nn.Conv2d(8, 12, 3), nn.Conv2d(8, 12, 3).to(memory_format=torch.channels_last)
    optimiser = Muon(list(learner.parameters()), lr=0.02, weight_decay=0)
    for step in range(120):
        for group in optimiser.param_groups:
            group["lr"] = 0.02 * (1 - step / 120)
        pictures = torch.randn(4, 8, 10, 10)
        optimiser.zero_grad()
        (learner(pictures) - planted(pictures).detach()).square().mean().backward()
        optimiser.step()
    assert (learner.weight - planted.weight).abs().max() < 0.01
    assert (learner.bias - planted.bias).abs().max() < 0.01
