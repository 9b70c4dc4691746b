"""The honeycomb paper's Res-UNet, with or without attention and depthwise separable convolutions."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

STAGES = 4
ATTENTION_REDUCTION = 16
ATTENTION_KERNEL_PX = 7


class ResUNet(nn.Module):
    """Logits (N, classes, H, W) for pictures (N, channels, H, W) of 16 pixels or more a side.

    `width` is the number of channels at full resolution, which each of the four stages doubles.
    """

    def __init__(self, channels: int, classes: int, *, width: int, cbam: bool, separable: bool) -> None:
        super().__init__()
        steps = list(pairwise(width * 2**stage for stage in range(STAGES + 1)))
        self.stem = _double_convolution(channels, width)
        self.down = nn.ModuleList(
            nn.Sequential(
                nn.MaxPool2d(2),
                Residual(narrow, wide, separable=separable),
                Residual(wide, wide, separable=separable),
                CBAM(wide) if cbam else nn.Identity(),
            )
            for narrow, wide in steps
        )
        self.up = nn.ModuleList(_double_convolution(narrow + wide, narrow) for narrow, wide in steps[::-1])
        self.head = nn.Conv2d(width, classes, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.stem(pictures)
        skips = []
        for stage in self.down:
            skips.append(features)
            features = stage(features)
        for stage, skip in zip(self.up, skips[::-1], strict=True):
            # Resizing to the skip's size, rather than by two, is what lets odd sizes through.
            features = functional.interpolate(features, skip.shape[2:], mode="bilinear")
            features = stage(torch.cat([skip, features.to(skip.dtype)], dim=1))
        return self.head(features)


class Residual(nn.Module):
    """ResNet's basic block. Only its second convolution is ever separable."""

    def __init__(self, inputs: int, outputs: int, *, separable: bool) -> None:
        super().__init__()
        second = (
            [_convolution(outputs, outputs, 3, groups=outputs), _convolution(outputs, outputs, 1)]
            if separable
            else [_convolution(outputs, outputs, 3)]
        )
        self.body = nn.Sequential(*_activated(inputs, outputs), *second, nn.BatchNorm2d(outputs))
        self.shortcut = (
            nn.Identity()
            if inputs == outputs
            else nn.Sequential(_convolution(inputs, outputs, 1), nn.BatchNorm2d(outputs))
        )

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.body(features) + self.shortcut(features))


class CBAM(nn.Module):
    """Attention to channels and then to places (Woo et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // ATTENTION_REDUCTION, 1)
        self.channels = nn.Sequential(
            _convolution(channels, hidden, 1), nn.ReLU(), _convolution(hidden, channels, 1)
        )
        self.places = _convolution(2, 1, ATTENTION_KERNEL_PX)

    def forward(self, features: Tensor) -> Tensor:
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        features = features * torch.sigmoid(self.channels(mean) + self.channels(peak))
        mean, peak = features.mean(1, keepdim=True), features.amax(1, keepdim=True)
        return features * torch.sigmoid(self.places(torch.cat([mean, peak], dim=1)))


def _convolution(inputs: int, outputs: int, kernel_px: int, *, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel_px, padding=kernel_px // 2, groups=groups, bias=False)


def _activated(inputs: int, outputs: int) -> list[nn.Module]:
    return [_convolution(inputs, outputs, 3), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(*_activated(inputs, outputs), *_activated(outputs, outputs))
