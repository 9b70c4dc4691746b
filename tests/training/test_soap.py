import torch

from thermalens.training.soap import Soap


def error_after_fitting(make_optimiser):
    """How far a kernel ends from a planted one, when its inputs are nearly copies of each other."""
    torch.manual_seed(0)
    planted, layer = (torch.nn.Conv2d(6, 4, 3) for _ in range(2))
    mixing = 1 + 0.2 * torch.eye(6)
    optimiser = make_optimiser(layer.parameters())
    for step in range(200):
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / 200)
        pictures = torch.einsum("oi,nihw->nohw", mixing, torch.randn(4, 6, 8, 8))
        optimiser.zero_grad()
        (layer(pictures) - planted(pictures).detach()).square().mean().backward()
        optimiser.step()
    return float((layer.weight - planted.weight).detach().norm() / planted.weight.detach().norm())


def test_it_recovers_a_kernel_from_correlated_inputs_where_adam_crawls():
    soap = error_after_fitting(lambda weights: Soap(weights, {"lr": 0, "momentum": 0.9, "weight_decay": 0}))
    assert soap < 0.1
    assert error_after_fitting(torch.optim.Adam) > 3 * soap
