"""Steps 1 and 2 for a whole survey: from the files that a scan found to examined captures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thermalens.cameras.scanning import Scan, Source
from thermalens.errors import FileError
from thermalens.inspection.cache import Runner
from thermalens.inspection.folder import relative_to, storable
from thermalens.inspection.planning import plan_units, preparation_key
from thermalens.inspection.prepare import Prepared, plan_preparation, prepare
from thermalens.inspection.processing.process import Examined, Processed, process
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import Skipped
from thermalens.inspection.review import Review
from thermalens.inspection.units import Hashed, distinct, hash_sources
from thermalens.inspection.workers import Crash

_CRASHED = "crashed the decoder"


@dataclass(frozen=True)
class Gathered:
    examined: list[Examined]
    skipped: list[Skipped]
    duplicates: int


def gather(scan: Scan, recipe: Recipe, review: Review, runner: Runner) -> Gathered:
    sources = [*scan.sources, *(scan.photos if recipe.lone_photos else [])]
    hashed = list(hash_sources(sources))
    readable = [file for file in hashed if isinstance(file, Hashed)]
    faults = dict(scan.skipped) | {
        Path(error.path): error.reason for error in hashed if isinstance(error, FileError)
    }
    files = distinct(readable)

    units = plan_units(files, recipe, _prepared(files, recipe, review, runner), review, runner.folder)
    results = runner.run("Inspecting", process, {unit.key: unit for unit in units}, Processed)
    examined = []
    for result, unit in zip(results, units, strict=True):
        result = Processed(failure=_CRASHED) if isinstance(result, Crash) else result
        examined += [_named(one, unit.file.source, scan.roots) for one in result.examined]
        if result.failure:
            faults.setdefault(unit.file.source.path, result.failure)
    skipped = [_skipped(path, reason, scan.roots) for path, reason in faults.items()]
    return Gathered(examined, skipped, duplicates=len(readable) - len(files))


def _prepared(files: Sequence[Hashed], recipe: Recipe, review: Review, runner: Runner) -> Prepared:
    if (job := plan_preparation(files, recipe, review)) is None:
        return Prepared()
    (prepared,) = runner.run("Preparing", prepare, {preparation_key(job): job}, Prepared)
    # After a crash each capture fends for itself, and the culprit is named in its turn.
    return Prepared() if isinstance(prepared, Crash) else prepared


def _named(examined: Examined, source: Source, roots: Sequence[Path]) -> Examined:
    """Names come last, as a cached result may have been made when its file had another."""
    root = roots[source.root]
    photo = source.photo or (source.path if examined.capture.visible_size else None)
    names = {"root": source.root, "source": _name(source.path, root), "visible": photo and _name(photo, root)}
    return examined.model_copy(update={"capture": examined.capture.model_copy(update=names)})


def _skipped(path: Path, reason: str, roots: Sequence[Path]) -> Skipped:
    root = next((index for index, root in enumerate(roots) if path.is_relative_to(root)), 0)
    return Skipped(root=root, source=_name(path, roots[root]), reason=reason)


def _name(path: Path, root: Path) -> str:
    return storable(relative_to(root, path))
