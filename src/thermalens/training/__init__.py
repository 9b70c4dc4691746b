"""Presets, augmentation, fitting and export. Needs PyTorch."""

from thermalens.errors import require_extra

require_extra("torch", "train", "Training")

from thermalens.networks.catalogue import build_network  # noqa: E402

__all__ = ["build_network"]
