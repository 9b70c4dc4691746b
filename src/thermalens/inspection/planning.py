"""Giving each unit of work its settings, and a key made of all that its result depends on."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from thermalens.cameras.control_points import read_control_points
from thermalens.errors import FileError, UsageError, as_clause
from thermalens.inspection.cache import digest, key
from thermalens.inspection.prepare import Preparation, Prepared
from thermalens.inspection.processing.aligning import by_hand
from thermalens.inspection.processing.process import WorkUnit
from thermalens.inspection.processing.roi import Roi, check_roi, rois_by_name
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.review import ControlPoints, Correction, Review
from thermalens.inspection.units import Hashed, frame_of, runs_of

# These act after the units, or reach them through their own fields, so a change to one spares the rest.
_NOT_IN_KEYS = {"report", "priority", "pairs", "lone_photos", "roi", "control_points", "strokes"}


def preparation_key(job: Preparation) -> str:
    lessons = [
        (_file_key(one.file), one.frame, one.correction, one.strokes and digest(one.strokes))
        for one in job.lessons
    ]
    return key("prepare", _settings_key(job.recipe), [_file_key(file) for file in job.sample], lessons)


def plan_units(
    files: Sequence[Hashed], recipe: Recipe, prepared: Prepared, review: Review, folder: Path
) -> list[WorkUnit]:
    shared = key(_settings_key(recipe), prepared)
    corrections = _corrections_by_file(review)
    units = []
    rois, control_points = _rois(files, recipe.roi), _control_points(files, recipe)
    digests = {path: digest(path) for path in {roi for roi in rois if isinstance(roi, Path)}}
    for file, roi, points in zip(files, rois, control_points, strict=True):
        region = digests[roi] if isinstance(roi, Path) else roi
        for run in runs_of(file.source, recipe.every):
            own = {frame: given for frame, given in corrections[file.digest].items() if (frame or 0) in run}
            name = key(shared, _file_key(file), run, region, points, list(own.items()))
            units.append(WorkUnit(name, folder, file, run, recipe, prepared, roi, points, own))
    return units


def _file_key(file: Hashed) -> tuple[str | None, ...]:
    """The role too: a new name or pair list can make a thermogram of what was a photo."""
    return file.digest, file.photo_digest, file.source.role


def _settings_key(recipe: Recipe) -> str:
    """A model counts by its bytes, wherever it lies."""
    settings = {name: value for name, value in recipe if name not in _NOT_IN_KEYS}
    return key(
        {name: digest(value) if isinstance(value, Path) else value for name, value in settings.items()}
    )


def _corrections_by_file(review: Review) -> dict[str, dict[int | None, Correction]]:
    corrections: dict[str, dict[int | None, Correction]] = defaultdict(dict)
    for capture_id, given in sorted(review.corrections.items()):
        own = Correction(
            emissivity=given.emissivity, reflected_c=given.reflected_c, control_points=given.control_points
        )
        if own != Correction():
            file, frame = frame_of(capture_id)
            corrections[file][frame] = own
    return corrections


def _rois(files: Sequence[Hashed], roi: Roi | None) -> list[Roi | None]:
    if roi is not None:
        check_roi(roi)
    if not (isinstance(roi, Path) and roi.is_dir()):
        return [roi] * len(files)
    named = rois_by_name(roi)
    if missing := [file.source.path.name for file in files if file.source.path.stem.lower() not in named]:
        raise FileError(roi, f"has no region named after {missing[0]}")
    return [named[file.source.path.stem.lower()] for file in files]


def _control_points(files: Sequence[Hashed], recipe: Recipe) -> list[ControlPoints | None]:
    if recipe.control_points is None:
        return [None] * len(files)
    found = read_control_points(recipe.control_points, [file.source.path for file in files])
    points = [None if own is None else [tuple(pair) for pair in own.tolist()] for own in found]
    for own in filter(None, points):
        try:
            by_hand(own)
        except UsageError as error:
            raise FileError(recipe.control_points, f"cannot be used: {as_clause(error)}") from error
    return points
