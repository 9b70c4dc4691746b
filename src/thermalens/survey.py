"""The whole run, from paths to a report."""

from collections.abc import Iterable
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import thermalens
from thermalens.cameras.scanning import Scan, scan
from thermalens.errors import FileError, ThermalensError, UsageError
from thermalens.inspection.cache import Progress, Runner
from thermalens.inspection.carrying import carry_over
from thermalens.inspection.deciding import decide
from thermalens.inspection.folder import (
    INSPECTION,
    MARKER,
    check_ours,
    load_inspection,
    load_review,
    locked,
    relative_to,
    save_inspection,
    storable,
    sweep,
)
from thermalens.inspection.gathering import gather
from thermalens.inspection.merging.flights import lay_out_survey
from thermalens.inspection.merging.merge import merge
from thermalens.inspection.pictures import store_logo, stored_names
from thermalens.inspection.processing.models import model_notes, with_model
from thermalens.inspection.processing.surface import check_surface
from thermalens.inspection.rating import importance, rated
from thermalens.inspection.recipe import Recipe, load_recipe
from thermalens.inspection.results import Inspection, Skipped
from thermalens.inspection.review import Review
from thermalens.inspection.workers import start_workers
from thermalens.models.loading import SHIPPED, model_path
from thermalens.report.outputs import write_outputs

AnyPath = str | PathLike[str]


def inspect(
    paths: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    recipe: AnyPath | Recipe = "general",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Inspection:
    """Inspect files and folders, and write the result folder `out`.

    `recipe` is a name or a TOML file, and `settings` change it: `emissivity=0.95`, `client="Acme"`.
    The work runs on `workers` processes (one a core; with 0, in this process) or on a Dask `scheduler`.
    `progress` is called with the stage, how much of it is done, and how much there is.
    """
    inputs = [Path(path).resolve() for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not inputs:
        raise UsageError("There is nothing to inspect: give a file or a folder.")
    folder, progress = Path(out).resolve(), progress or (lambda *_: None)
    chosen = with_model(load_recipe(recipe).changed(settings).with_paths(_located))
    check_surface(chosen)
    check_ours(folder)
    progress("Scanning", 0, 0)
    found = scan(inputs, pairs=chosen.pairs, options=chosen.reading)
    if not (found.sources or (chosen.lone_photos and found.photos)):
        skipped = [Skipped(source=storable(path), reason=reason) for path, reason in found.skipped]
        raise _nothing_read(inputs, skipped, len(found.photos))

    with locked(folder):
        sweep(folder)
        previous = load_inspection(folder) if (folder / INSPECTION).exists() else None
        with start_workers(workers, scheduler) as pool:
            runner = Runner(folder, pool, progress)
            detected = _detect(inputs, found, chosen, runner)
        progress("Reporting", 0, 0)
        review = load_review(folder)  # Afresh: the inspector may have gone on working during the run.
        inspection = _publish(carry_over(detected, previous, review), review, folder)
        pictures = {name for capture in inspection.captures for name in stored_names(capture)}
        runner.prune(keep=pictures | {inspection.stored_logo})
    return inspection


def reinspect(folder: Path, *, workers: int | None = None, progress: Progress | None = None) -> Inspection:
    """Run a result folder's survey again, with its review's corrections. What they leave alone is reused."""
    folder = folder.resolve()
    earlier = load_inspection(folder)
    recipe = earlier.recipe.with_paths(lambda path: folder / path)
    return inspect(
        [folder / path for path in earlier.inputs], folder, recipe, workers=workers, progress=progress
    )


def publish(folder: Path, **cover: Any) -> Inspection:
    """Apply the review's decisions and write the report again, from the result folder alone.

    `cover` changes settings of the recipe's report table, such as `client`.
    """
    if not (folder / MARKER).is_dir():
        load_inspection(folder)  # Before the lock leaves its mark in a folder that is not ours.
    with locked(folder):
        inspection = load_inspection(folder)
        logo = inspection.stored_logo
        if cover.get("logo"):
            logo = store_logo(folder, Path(cover["logo"]))
            cover["logo"] = relative_to(folder.resolve(), Path(cover["logo"]).resolve())
        changes = {"recipe": inspection.recipe.changed({"report": cover}), "stored_logo": logo}
        return _publish(inspection.model_copy(update=changes), load_review(folder), folder)


def _located(path: Path) -> Path:
    """The absolute path of a file that a recipe names. A shipped model goes by its name alone."""
    return (model_path(str(path)) if str(path) in SHIPPED and not path.exists() else path).resolve()


def _detect(inputs: list[Path], found: Scan, recipe: Recipe, runner: Runner) -> Inspection:
    """The inspection before its findings are numbered and decided."""
    folder = runner.folder
    logo = store_logo(folder, recipe.report.logo) if recipe.report.logo else None
    review = load_review(folder)
    gathered = gather(found, recipe, review, runner)
    if not gathered.examined:
        raise _nothing_read(inputs, gathered.skipped, photos=0)
    if recipe.roi is not None and not any(one.capture.inspected for one in gathered.examined):
        width, height = gathered.examined[0].capture.size
        raise UsageError(f"--roi holds no measured pixel of any picture; the first is {width}x{height}.")
    merged = merge(gathered.examined, lay_out_survey(gathered.examined, runner) if recipe.merge else [])
    captures = {capture.id: capture for capture in merged.captures}
    findings = [rated(finding, captures[finding.sightings[0].capture], recipe) for finding in merged.findings]
    return Inspection(
        version=thermalens.__version__,
        created=datetime.now().astimezone().replace(microsecond=0),
        inputs=[storable(relative_to(folder, path)) for path in inputs],
        roots=[storable(relative_to(folder, root)) for root in found.roots],
        recipe=recipe.with_paths(lambda path: relative_to(folder, path)),
        corrections_digest=review.corrections_digest,
        stored_logo=logo,
        models=model_notes(recipe),
        captures=merged.captures,
        planes=merged.planes,
        skipped=gathered.skipped,
        lone_photos=0 if recipe.lone_photos else len(found.photos),
        duplicates=gathered.duplicates,
        findings=sorted(findings, key=importance),
    )


def _publish(undecided: Inspection, review: Review, folder: Path) -> Inspection:
    inspection = decide(undecided, review, folder)
    save_inspection(folder, inspection)
    write_outputs(inspection, review, folder)
    return inspection


def _nothing_read(inputs: list[Path], skipped: list[Skipped], photos: int) -> ThermalensError:
    if len(skipped) == 1:
        return FileError(skipped[0].source, skipped[0].reason)
    if skipped:
        first = skipped[0]
        return ThermalensError(
            f"None of the {len(skipped)} pictures could be read: {first.source} {first.reason}."
        )
    hint = "; for photos alone use --recipe cracks, and for a thermogram taken for a photo, --role thermal"
    return ThermalensError(
        f"There is no thermogram in {', '.join(map(str, inputs))}{hint if photos else ''}."
    )
