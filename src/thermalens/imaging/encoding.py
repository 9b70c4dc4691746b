"""Pictures as the bytes of files."""

import cv2
import numpy as np


def encode(picture: np.ndarray, suffix: str) -> bytes:
    """An (H, W) or RGB picture in the format that `suffix`, such as ".png", names."""
    return cv2.imencode(suffix, _for_opencv(picture))[1].tobytes()


def to_jpeg(rgb: np.ndarray, quality: int, *, compact: bool = True) -> bytes:
    """A `compact` file holds the same pixels in fewer bytes, and takes longer to write."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, int(compact)]
    return cv2.imencode(".jpg", _for_opencv(rgb), options)[1].tobytes()


def _for_opencv(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
