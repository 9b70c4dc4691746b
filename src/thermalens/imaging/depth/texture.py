"""Texture segmentation by local entropy: Algorithm 2 of Nooralishahi et al. (2022)."""

from itertools import product

import cv2
import numpy as np

from thermalens.imaging.parts import fill_holes, label_parts

_WINDOW_PX = 9
_TILE_PX = 32  # A tile holds few of the 256 levels, and fits the processor's cache.
_SHARES = np.arange(256) / _WINDOW_PX**2
_BITS = (-_SHARES * np.log2(_SHARES, where=_SHARES > 0, out=np.zeros(256))).astype(np.float32)


def local_entropy(grey: np.ndarray) -> np.ndarray:
    """The entropy, in bits, of the 9x9 window round each pixel of a uint8 (H, W) picture."""
    padded, reach = np.pad(grey, _WINDOW_PX // 2, "symmetric"), _TILE_PX + _WINDOW_PX - 1
    entropy = np.empty(grey.shape, np.float32)
    for top, left in product(range(0, grey.shape[0], _TILE_PX), range(0, grey.shape[1], _TILE_PX)):
        tile = padded[top : top + reach, left : left + reach]
        levels = np.flatnonzero(np.bincount(tile.ravel())).astype(np.uint8)
        present = (tile[..., None] == levels).view(np.uint8)
        counts = _sums_of_nine(_sums_of_nine(present).swapaxes(0, 1)).swapaxes(0, 1)
        bits = cv2.LUT(counts.reshape(-1, len(levels)), _BITS) @ np.ones(len(levels), np.float32)
        entropy[top : top + _TILE_PX, left : left + _TILE_PX] = bits.reshape(counts.shape[:2])
    return entropy


def texture_mask(photo: np.ndarray, *, threshold: float = 0.7, min_area_px: float = 250) -> np.ndarray:
    """The rough parts of an RGB photo. Entropy is scaled to each photo, so even a clean surface has some."""
    entropy = local_entropy(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    rough = entropy - entropy.min() > threshold * np.ptp(entropy)
    large = (label_parts(rough, min_area_px=min_area_px) > 0).view(np.uint8)
    return fill_holes(cv2.morphologyEx(large, cv2.MORPH_CLOSE, np.ones((_WINDOW_PX, _WINDOW_PX))) > 0)


def _sums_of_nine(array: np.ndarray) -> np.ndarray:
    """Sliding sums along the first axis, in four additions."""
    threes = array[:-2] + array[1:-1] + array[2:]
    return threes[:-6] + threes[3:-3] + threes[6:]
