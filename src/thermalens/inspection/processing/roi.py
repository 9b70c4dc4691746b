"""The region of interest that a user gives: a polygon, a mask, or a folder of them."""

import os
import re
from pathlib import Path

import numpy as np

from thermalens.errors import FileError, UsageError
from thermalens.files import naming_errors
from thermalens.imaging.geometry import Size
from thermalens.imaging.outlines import Point, fill
from thermalens.inspection.processing.masks import fitted, read_rgba
from thermalens.tables import read_table

Roi = Path | list[Point]

_POLYGON_SUFFIXES = {".csv", ".tsv", ".txt"}


def parse_roi(text: str) -> Roi:
    """A polygon typed as "x,y x,y x,y", or else the path of a file or folder."""
    is_file = os.path.exists(text)  # noqa: PTH110 (Path.exists raises on a name that is too long)
    if is_file or not re.fullmatch(r"[-\d\s.,;()\[\]]+", text):
        return Path(text)
    numbers = [float(number) for number in re.findall(r"-?\d*\.?\d+", text)]
    if len(numbers) % 2 or len(numbers) < 6:
        raise UsageError(f'A polygon needs three corners or more, as "x,y x,y x,y", not "{text}".')
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def rois_by_name(folder: Path) -> dict[str, Path]:
    """The files of a folder of regions, by the lower-case stem that each shares with its picture."""
    with naming_errors(folder, "read"):
        return {path.stem.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}


def roi_mask(roi: Roi, size: Size) -> np.ndarray:
    """The bool (H, W) mask of a region for a picture of `size`. A mask of the same proportions is resized."""
    if not isinstance(roi, Path):
        return fill([[roi]], size)
    if roi.suffix.lower() in _POLYGON_SUFFIXES:
        return fill([[_read_polygon(roi)]], size)
    return fitted(_read_mask(roi), size, roi)


def check_roi(roi: Roi) -> None:
    """Refuse a region that is unreadable or empty before any picture is opened."""
    if isinstance(roi, Path) and roi.suffix.lower() in _POLYGON_SUFFIXES:
        _read_polygon(roi)
    elif isinstance(roi, Path) and not roi.is_dir() and not _read_mask(roi).any():
        raise FileError(roi, "is black all over: paint the part to inspect white")


def _read_polygon(path: Path) -> list[Point]:
    corners = [(row.number("x"), row.number("y")) for row in read_table(path, ["x", "y"])]
    if len(corners) < 3:
        raise FileError(path, f"has {len(corners)} corners, and a polygon needs three or more")
    return corners


def _read_mask(path: Path) -> np.ndarray:
    rgba = read_rgba(path)
    levels = np.where(rgba[..., 3] > 127, rgba[..., :3].max(axis=2), 0)
    return levels > levels.max() / 2  # Serves 0 and 1 as well as 0 and 255, and ignores JPEG's ripples.
