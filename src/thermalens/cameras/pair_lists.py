"""The user's own list of pairs: a table with the columns `thermal` and `visible`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from thermalens.errors import FileError
from thermalens.files import folded
from thermalens.tables import Row, read_table


def read_pair_list(path: Path, files: Sequence[Path], roots: Sequence[Path]) -> dict[Path, Path | None]:
    """The photo of each listed thermogram; None where its cell is empty.

    A cell is a path from the list's folder or from a root, or the end of the path of one of `files`.
    """
    known = {file.resolve(): file for file in files}
    by_name = defaultdict(list)
    for file in files:
        by_name[folded(file.name)].append(file)

    def find(row: Row, column: str) -> Path:
        cell = row[column].replace("\\", "/")
        for folder in (path.parent, *roots):
            if os.path.isfile(folder / cell):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return known.get((folder / cell).resolve(), folder / cell)
        ending = folded("/" + cell.removeprefix("./"))
        found = [
            file
            for file in by_name[ending.rpartition("/")[2]]
            if folded(f"/{file.as_posix()}").endswith(ending)
        ]
        if len(found) > 1:
            raise row.error(f"{len(found)} files are called {row[column]!r}; give its folder too")
        if not found:
            raise row.error(f"there is no {column} file {row[column]!r}")
        return found[0]

    pairs: dict[Path, Path | None] = {}
    for row in read_table(path, ["thermal", "visible"]):
        thermal, photo = find(row, "thermal"), find(row, "visible") if row["visible"] else None
        if thermal == photo:
            raise row.error("the thermogram and the photo are the same file")
        if pairs.setdefault(thermal, photo) != photo:
            raise row.error(f"{row['thermal']!r} was given another photo above")
    if not pairs:
        raise FileError(path, "lists no pairs")
    return pairs
