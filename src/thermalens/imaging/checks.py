"""Refusing arrays and settings that cannot be used, in one sentence."""

import numpy as np

from thermalens.errors import UsageError

NO_DATA = 1e12  # Mapping software marks gaps with the largest float. NaN is not below this either.


def usable_pixels(values: np.ndarray, roi: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Check a thermogram and its region of interest. Gives it as float32, and the mask of pixels to judge."""
    values = np.ma.filled(values.astype(np.float32), np.nan) if np.ma.isMA(values) else np.asarray(values)
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "fiu":
        raise UsageError(f"A thermogram is an (H, W) array of numbers, not {values.dtype} {values.shape}.")
    values = np.ascontiguousarray(values, np.float32)
    measured = np.abs(values) < NO_DATA
    if roi is None:
        return values, measured
    if np.shape(roi) != values.shape:
        raise UsageError(f"The roi has shape {np.shape(roi)} but the thermogram has {values.shape}.")
    return values, measured & (np.asarray(roi) != 0)


def check_photo(photo: np.ndarray) -> None:
    """Refuse anything but a uint8 picture in RGB."""
    if photo.shape[2:] != (3,) or photo.dtype != np.uint8 or not photo.size:
        raise UsageError(f"A photo is a uint8 (H, W, 3) array, not {photo.dtype} {photo.shape}.")


def check_sensitivity(sensitivity: float) -> None:
    if not 0 < sensitivity < np.inf:
        raise UsageError(f"The sensitivity must be above zero, not {sensitivity}.")


def check_picture(what: str, picture: np.ndarray) -> None:
    """Refuse anything but a uint8 picture in grey or RGB."""
    if not isinstance(picture, np.ndarray):
        raise UsageError(f"The {what} must be a uint8 array, not {type(picture).__name__}.")
    if (
        picture.dtype != np.uint8
        or picture.ndim < 2
        or picture.shape[2:] not in ((), (3,))
        or not picture.size
    ):
        raise UsageError(
            f"The {what} must be uint8 (H, W) or (H, W, 3), not {picture.dtype} {picture.shape}."
        )
