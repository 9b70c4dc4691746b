"""Masks that a user has painted over a picture: a region of interest, or strokes."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from thermalens.cameras.decoding import decoding
from thermalens.errors import FileError
from thermalens.imaging.geometry import Size, resize_labels, size_of

_ASPECT_TOLERANCE = 0.02


def read_rgba(path: Path) -> np.ndarray:
    """A mask file as upright uint8 (H, W, 4)."""
    with decoding(path), Image.open(path) as picture:
        return np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))


def fitted(mask: np.ndarray, size: Size, path: Path) -> np.ndarray:
    """The mask that was read from `path`, resized for a picture of the same proportions."""
    width, height = size_of(mask)
    if abs(width / height * size[1] / size[0] - 1) > _ASPECT_TOLERANCE:
        raise FileError(path, f"is {width}x{height}, which does not fit a picture of {size[0]}x{size[1]}")
    return resize_labels(mask, size)
