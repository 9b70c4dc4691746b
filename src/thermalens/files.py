"""Reading users' text files, and writing files so that a crash leaves the old one or the new one."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from thermalens.errors import FileError

MAX_TEXT_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
PARTIAL_PREFIX = ".partial-"


@contextmanager
def naming_errors(path: Path, action: str) -> Iterator[None]:
    """Turn the system's errors into "`path` cannot be `action`: why"."""
    try:
        yield
    except OSError as error:
        raise FileError(path, f"cannot be {action}: {(error.strerror or str(error)).lower()}") from error


def read_text(path: Path, *, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    with naming_errors(path, "read"):
        if path.stat().st_size > max_bytes:
            raise FileError(path, f"is larger than the limit of {max_bytes // 2**20} MB for such a file")
        readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1)
    if not readings:
        raise FileError(path, "is not text in UTF-8, UTF-16 or Windows-1252")
    return str(min(readings, key=lambda reading: reading.encoding == "cp1252"))  # Any bytes pass for that.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid4().hex[:12]}-{path.name[-24:]}")
    with naming_errors(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str, *, durable: bool = False) -> None:
    """Write `content`, text as UTF-8. A `durable` file also survives a power cut, at some cost in time."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def folded(name: str) -> str:
    """Windows ignores case, macOS spells accents its own way, and pasted spaces may be no-break ones."""
    return unicodedata.normalize("NFKC", name).casefold()
