"""The user's file of control points: the same places, marked in a thermogram and in its photo."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from thermalens.errors import FileError, UsageError, as_clause
from thermalens.files import folded
from thermalens.imaging.alignment import from_points
from thermalens.tables import Row, read_table

COLUMNS = ("thermal_x", "thermal_y", "visible_x", "visible_y")
FILE_COLUMNS = ("file", "filename", "file_name", "thermal", "thermogram", "image")
MAX_POINTS = 1000  # For one pair.

Name = tuple[str, ...]  # The end of a path; empty for the whole survey.


def read_control_points(path: Path, thermograms: Sequence[Path]) -> list[np.ndarray | None]:
    """For each thermogram its (N, 4) points, in the order of `COLUMNS`, or None if the file has none for it.

    Rows may name their thermogram in a column `file`. Rows that name none serve all the others.
    """
    rows = read_table(path, COLUMNS)
    if not rows:
        raise FileError(path, "has no control points under its header")
    groups: dict[Name, list[Row]] = {}
    for row in rows:
        groups.setdefault(_parts(_file(row)), []).append(row)
    points = {name: _points(own) for name, own in groups.items()}
    found = [
        next((points[name] for name in _names(thermogram) if name in points), None)
        for thermogram in thermograms
    ]
    if thermograms and all(own is None for own in found):
        raise FileError(path, f"has points for {_file(rows[0])}, but none for {thermograms[0].name}")
    for name, own in points.items():
        named = [str(thermogram) for thermogram, its in zip(thermograms, found, strict=True) if its is own]
        if name and len({Path(one).parent for one in named}) > 1:
            raise groups[name][0].error(f"the name fits both {named[0]} and {named[-1]}; add its folder")
    return found


def _file(row: Row) -> str:
    return next((row[column] for column in FILE_COLUMNS if column in row.cells), "")


def _parts(name: str) -> Name:
    return PurePosixPath(folded(name).replace("\\", "/")).parts


def _names(thermogram: Path) -> list[Name]:
    """The names by which a row may mean this file, the most exact first."""
    paths = [_parts(str(path)) for path in (thermogram.absolute(), thermogram.absolute().with_suffix(""))]
    return [parts[start:] for start in range(len(paths[0]) + 1) for parts in paths]


def _points(rows: list[Row]) -> np.ndarray:
    first = rows[0]
    whose = f" for {_file(first)}" if _file(first) else ""
    if len(rows) > MAX_POINTS:
        raise FileError(first.path, f"has more than the limit of {MAX_POINTS} control points{whose}")
    points = np.array([[row.number(column) for column in COLUMNS] for row in rows])
    try:
        from_points(points[:, :2], points[:, 2:])
    except UsageError as error:
        raise FileError(first.path, f"cannot be used{whose}: {as_clause(error)}") from error
    return points
