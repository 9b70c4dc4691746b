"""Segmentation by a network that trains itself on one picture.

Algorithm 1 of Nooralishahi et al. (2022), after Kim, Kanezaki and Tanaka (2020).
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

CHANNELS = 100
SIMILARITY, CONTINUITY = 0.9, 0.6


def self_trained_loss(responses: Tensor) -> Tensor:
    """Draws each pixel of (1, C, H, W) towards its strongest channel, and towards its neighbours."""
    similarity = nn.functional.cross_entropy(responses, responses.argmax(1))
    continuity = responses.diff(dim=2).abs().mean() + responses.diff(dim=3).abs().mean()
    return SIMILARITY * similarity + CONTINUITY * continuity


def segment(grey: np.ndarray, *, seed: int = 0, iterations: int = 60, classes: int = 10) -> np.ndarray:
    """Arbitrary labels for a uint8 (H, W) picture. Training stops when `classes` or fewer are left."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = _network()
    optimiser = torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9)
    picture = torch.tensor(grey, dtype=torch.float32).expand(1, 3, -1, -1)
    for _ in range(iterations):
        responses = network(picture)
        labels = responses.argmax(1)[0]
        if len(labels.unique()) <= classes:
            break
        optimiser.zero_grad()
        self_trained_loss(responses).backward()
        optimiser.step()
    return labels.numpy()


def _network() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in pairwise([3, *[CHANNELS] * 4]):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(after)]
    return nn.Sequential(*layers, nn.Conv2d(CHANNELS, CHANNELS, 1), nn.BatchNorm2d(CHANNELS))
