"""What the readers of all formats share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from thermalens.capture import MAX_PIXELS
from thermalens.errors import FileError, ThermalensError
from thermalens.files import naming_errors
from thermalens.imaging.geometry import Size

# For each EXIF orientation: whether to transpose, and then the step along rows and along columns.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class FormatError(Exception):
    """Bytes that make no sense. The message reads on from a file's name, which `decoding` supplies."""


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a file is decoded into a FileError."""
    try:
        with naming_errors(path, "read"):
            yield
    except ThermalensError:
        raise
    except FormatError as error:
        raise FileError(path, str(error)) from error
    except Exception as error:  # Codecs raise errors of every type on damaged data.
        raise FileError(path, "is damaged or cut off") from error


def check_size(size: Size, limit: int = MAX_PIXELS) -> None:
    """Refuse a picture by the size that its header states, before any memory is set aside for it."""
    width, height = size
    if min(size) < 1:
        raise FormatError("holds a picture with no pixels")
    if width * height > limit:
        raise FormatError(f"is {width}x{height} pixels, above the limit of {limit // 10**6} megapixels")


def map_counts(counts: np.ndarray, to_celsius: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Apply a costly formula once to each count in use, not to each pixel. No solution gives NaN."""
    low, high = int(counts.min()), int(counts.max())
    table = np.empty(high + 1, np.float32)
    with np.errstate(all="ignore"):
        table[low:] = to_celsius(np.arange(low, high + 1, dtype=np.float64))
    table[low:][np.isinf(table[low:])] = np.nan
    return table.take(counts)


def upright(picture: np.ndarray, orientation: int) -> np.ndarray:
    """Turn a stored picture as its EXIF orientation asks."""
    transposed, rows, columns = _ORIENTATIONS[orientation]
    return np.ascontiguousarray((picture.swapaxes(0, 1) if transposed else picture)[::rows, ::columns])


def upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if _ORIENTATIONS[orientation][0] else size


def upright_homography(size: Size, orientation: int) -> np.ndarray:
    """The homography from a stored picture of `size` to the upright one."""
    transposed, rows, columns = _ORIENTATIONS[orientation]
    width, height = upright_size(size, orientation)
    flip = np.array(
        [[columns, 0, (width - 1) * (columns < 0)], [0, rows, (height - 1) * (rows < 0)], [0, 0, 1.0]]
    )
    return flip[:, [1, 0, 2]] if transposed else flip
