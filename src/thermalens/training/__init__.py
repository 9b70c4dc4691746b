"""Presets, augmentation, fitting and export. Needs PyTorch."""
