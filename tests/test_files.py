import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from thermalens.errors import FileError
from thermalens.files import read_text, replacing, write_atomically


@given(
    st.text(st.characters(categories=["L", "N", "P"]), max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example("辰病", "utf-8")
def test_unicode_text_comes_back(tmp_path_factory, cell, encoding):
    path, text = tmp_path_factory.getbasetemp() / "table.csv", f"id,group\n1,{cell}\n2,wall\n"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


def test_text_from_windows_keeps_its_degrees(tmp_path):
    (tmp_path / "a.csv").write_bytes("Süd;21,5 °C".encode("cp1252"))
    assert read_text(tmp_path / "a.csv") == "Süd;21,5 °C"


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes(bytes(2**20 + 1))
    with pytest.raises(FileError, match="limit of 1 MB"):
        read_text(tmp_path / "a.csv", max_bytes=2**20)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with replacing(tmp_path / "a.txt") as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    write_atomically(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
