"""Pictures as a network takes them. Training and inference both come through here, so they cannot differ."""

import cv2
import numpy as np

from thermalens.errors import UsageError
from thermalens.imaging.checks import check_picture
from thermalens.imaging.gaps import fill_gaps
from thermalens.imaging.geometry import resize, shrink, size_of
from thermalens.imaging.levels import level_and_contrast
from thermalens.models.card import Card


def network_input(card: Card, *, thermal: np.ndarray | None, visible: np.ndarray | None) -> np.ndarray:
    """(channels, H, W) at the card's scale: uint8 where it is all photo, else float32 with photo in 0 to 1.

    `thermal` is (H, W) in any unit and `visible` is uint8 RGB on the same grid. A model of both takes a
    missing thermogram as zeros.
    """
    _check(card, thermal, visible)
    values = None if thermal is None else _scaled(fill_gaps(thermal), card)
    if card.input == "thermal":
        assert values is not None
        return level_and_contrast(values).astype(np.float32, copy=False)
    assert visible is not None
    photo = _scaled(visible if visible.ndim == 3 else cv2.cvtColor(visible, cv2.COLOR_GRAY2RGB), card)
    if card.input == "grey":
        return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)[None]
    if card.input == "fused":
        assert values is not None
        photo = _fused(values, photo)
    if card.input != "both":
        return photo.transpose(2, 0, 1)
    stacked = np.zeros((card.channels, *photo.shape[:2]), np.float32)
    stacked[:3] = as_float(photo.transpose(2, 0, 1))
    if values is not None:
        stacked[3:] = level_and_contrast(values)
    return stacked


def as_float(picture: np.ndarray) -> np.ndarray:
    """A network's input as float32. Photos stay bytes until the last moment, to spare memory."""
    return picture / np.float32(255) if picture.dtype == np.uint8 else picture


def _scaled(picture: np.ndarray, card: Card) -> np.ndarray:
    if card.long_side_px is None:
        return picture
    if card.square:
        return resize(picture, (card.long_side_px, card.long_side_px))
    return shrink(picture, card.long_side_px)


def _fused(values: np.ndarray, photo: np.ndarray) -> np.ndarray:
    from thermalens.imaging.enhancement import plateau_equalise
    from thermalens.imaging.fusion import fuse

    return fuse(plateau_equalise(values), photo)


def _check(card: Card, thermal: np.ndarray | None, visible: np.ndarray | None) -> None:
    if thermal is None and card.input in ("thermal", "fused"):
        raise UsageError("This model needs a thermogram.")
    if visible is None and card.input != "thermal":
        raise UsageError("This model needs a visible photo.")
    if thermal is not None and (thermal.ndim != 2 or not thermal.size or thermal.dtype.kind not in "fiu"):
        raise UsageError(f"A thermogram is (H, W) numbers, not {thermal.dtype} of shape {thermal.shape}.")
    if visible is not None:
        check_picture("photo", visible)
    if thermal is not None and visible is not None and thermal.shape != visible.shape[:2]:
        raise UsageError(
            f"The thermogram is {size_of(thermal)} pixels and the photo {size_of(visible)}; "
            "warp one onto the other first."
        )
