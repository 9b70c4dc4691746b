from pathlib import Path

import numpy as np
import pytest

from thermalens.cameras.control_points import read_control_points
from thermalens.errors import FileError

HEADER = "file,thermal_x,thermal_y,visible_x,visible_y\n"
SQUARE = np.array([[10, 10], [90, 10], [90, 70], [10, 70]])


def rows(name, shift):
    return "".join(f"{name},{x},{y},{2 * x + shift},{2 * y}\n" for x, y in SQUARE)


@pytest.fixture
def read(tmp_path):
    def read(text, *thermograms, encoding="utf-8"):
        (path := tmp_path / "points.csv").write_text(text, encoding)
        found = read_control_points(path, [Path(name) for name in thermograms or ["a.jpg"]])
        return [None if points is None else points[0, 2] - 20 for points in found]

    return read


def test_a_thermogram_takes_its_own_points_before_those_of_the_survey(read):
    text = HEADER + rows("", 1) + rows("B.JPG", 2) + rows("c", 3) + rows("day2\\d.jpg", 4)
    assert read(text, "a.jpg", "card/b.jpg", "c.jpg", "day1/d.jpg", "day2/d.jpg") == [1, 2, 3, 1, 4]
    assert read(HEADER + rows("b.jpg", 2), "a.jpg", "b.jpg") == [None, 2]


def test_reads_a_spreadsheet_export(read):
    table = "Thermal X;Thermal Y;Visible X;Visible Y\n" + "".join(
        f"{x};{y};{2 * x},5;{2 * y}\n" for x, y in SQUARE
    )
    assert read(f"Brücke 7\n\n{table}", encoding="utf-16") == [0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no control points"),
        ("x,y\n1,2\n", "no header line"),
        (HEADER + "a.jpg,1,2,three,4\n", "line 2: visible_x should be a number"),
        (HEADER + "a.jpg,1,2,3,4\n", "for a.jpg: an alignment needs at least 4"),
        (HEADER + rows("b.jpg", 0), "has points for b.jpg, but none for a.jpg"),
        (HEADER + rows("a.jpg", 0), "fits both"),
        (HEADER + rows("", 0) * 251, "limit of 1000"),
        (HEADER.replace("file", "photo") + rows("a.jpg", 0) + rows("b.jpg", 1), "marked twice"),
    ],
)
def test_names_what_is_wrong(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text, "one/a.jpg", "two/a.jpg")
