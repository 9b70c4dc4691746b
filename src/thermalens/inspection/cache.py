"""Results kept in captures/ under a key made of everything that they depend on."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import to_json

import thermalens
from thermalens.files import naming_errors, write_atomically
from thermalens.inspection.pictures import CAPTURES, stored_path
from thermalens.inspection.results import Record
from thermalens.inspection.workers import Crash, Workers

Job = TypeVar("Job")
Result = TypeVar("Result", bound="Cached")
Progress = Callable[[str, int, int], None]  # The stage, how much of it is done, and how much there is.

_DIGITS = 16
_OURS = re.compile(rf"[0-9a-f]{{{_DIGITS}}}[-.]")


class Cached(Record):
    """The result of a job."""

    def reusable(self, folder: Path) -> bool:
        """Whether a later run may take this in place of doing the job."""
        return True


def digest(path: Path) -> str:
    """A hash of a file's bytes."""
    with naming_errors(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]


def key(*parts: object) -> str:
    """A hash of plain data, and of the code that will work on it."""
    return hashlib.sha256(to_json([thermalens.__version__, _code_digest(), parts])).hexdigest()[:_DIGITS]


@cache
def _code_digest() -> str:
    # The version alone would miss an install from a later commit.
    files = Path(thermalens.__file__).parent.rglob("*")
    sources = [digest(path) for path in sorted(files) if path.suffix in {".py", ".onnx"}]
    return hashlib.sha256("".join(sources).encode()).hexdigest()


@dataclass(frozen=True)
class Runner:
    """Runs jobs on the workers, unless an earlier run left their results."""

    folder: Path
    workers: Workers
    progress: Progress
    used: set[str] = field(default_factory=set)

    def run(
        self, stage: str, function: Callable[[Job], Result], jobs: Mapping[str, Job], kind: type[Result]
    ) -> Iterator[Result | Crash]:
        """The result of each job, in order. `jobs` holds each under its key."""
        results = {name: self._load(name, kind) for name in jobs}
        fresh = self.workers.map(function, [jobs[name] for name, found in results.items() if found is None])
        for done, name in enumerate(jobs):
            self.progress(stage, done, len(jobs))
            self.used.add(f"{name}.json")
            result = results.pop(name)
            if result is not None:
                yield result
                continue
            made = next(fresh)
            if not isinstance(made, Crash) and made.reusable(self.folder):
                write_atomically(stored_path(self.folder, f"{name}.json"), made.model_dump_json())
            yield made
        if jobs:
            self.progress(stage, len(jobs), len(jobs))

    def prune(self, *, keep: set[str | None]) -> None:
        """Delete the results that this run did not use, and the stored pictures not named in `keep`."""
        with naming_errors(self.folder, "tidied"):
            for path in (self.folder / CAPTURES).glob("*"):
                if _OURS.match(path.name) and path.name not in self.used and path.name not in keep:
                    path.unlink(missing_ok=True)

    def _load(self, name: str, kind: type[Result]) -> Result | None:
        try:
            result = kind.model_validate_json(stored_path(self.folder, f"{name}.json").read_bytes())
        except (OSError, ValidationError):
            return None
        return result if result.reusable(self.folder) else None
