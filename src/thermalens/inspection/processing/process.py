"""One unit of work through read, align, surface, detect, classify and measure."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from thermalens.cameras.scanning import open_source
from thermalens.capture import Capture
from thermalens.errors import FileError, ThermalensError, as_clause
from thermalens.imaging.geometry import Size
from thermalens.imaging.mapping.poses import shared_share
from thermalens.imaging.registration.following import Follower
from thermalens.inspection.cache import Cached
from thermalens.inspection.pictures import CAPTURES, store_photo, store_thermogram, stored_names, stored_path
from thermalens.inspection.prepare import Prepared
from thermalens.inspection.processing.examine import Settings, record_of, view_of
from thermalens.inspection.processing.quality import unexplained_heat
from thermalens.inspection.processing.roi import Roi
from thermalens.inspection.processing.sightings import sightings_in
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Matrix, Record, Sighting, to_matrix
from thermalens.inspection.review import ControlPoints, Correction
from thermalens.inspection.units import Hashed, Run, open_capture

logger = logging.getLogger(__name__)

# Seeking the spots that the water model rejects takes twice as long as the model, so a video's frame skips
# it while it shares this much with the last that did, unless so many have gone by.
_GLANCE_OVERLAP = 0.75
_SPOTS_EVERY = 10


@dataclass(frozen=True)
class WorkUnit:
    """All that a worker needs. `key` is a hash of it, and names the pictures that the worker stores."""

    key: str
    folder: Path
    file: Hashed
    run: Run
    recipe: Recipe
    prepared: Prepared
    roi: Roi | None
    control_points: ControlPoints | None
    corrections: dict[int | None, Correction]  # By frame.


class Examined(Record):
    capture: CaptureResult
    sightings: list[Sighting]
    to_previous: Matrix | None = None
    """In a recording: from this thermogram's pixels to those of the frame used before it."""
    glanced: bool = False
    """It was searched for water only, so it has no say on other spots."""


class Processed(Cached):
    """The captures of a unit, up to the one, if any, at which it failed."""

    examined: list[Examined] = []
    failure: str | None = None

    def reusable(self, folder: Path) -> bool:
        names = (name for examined in self.examined for name in stored_names(examined.capture))
        return self.failure is None and all(stored_path(folder, name).is_file() for name in names)


def process(unit: WorkUnit) -> Processed:
    """A fault in the unit's files is returned. One that all would meet, such as a full disk, is raised."""
    examined: list[Examined] = []
    try:
        examined.extend(_examine_run(unit))
    except FileError as error:
        path = Path(error.path)
        if path.is_relative_to(unit.folder / CAPTURES) or path in {unit.recipe.model, unit.recipe.surface}:
            raise
        reason = (
            error.reason if path == unit.file.source.path else f"goes with {path.name}, which {error.reason}"
        )
        return Processed(examined=examined, failure=reason)
    except (ThermalensError, ValueError, ArithmeticError, LookupError, MemoryError, cv2.error) as error:
        logger.debug("%s could not be inspected", unit.file.source.path, exc_info=True)
        cause = as_clause(error) or type(error).__name__
        return Processed(examined=examined, failure=f"could not be inspected: {cause}")
    return Processed(examined=examined)


def _examine_run(unit: WorkUnit) -> Iterator[Examined]:
    source, run, recipe = unit.file.source, unit.run, unit.recipe
    # The run opens with the last frame of the one before, to register its own first frame against.
    start = max(run.start - run.every, 0) if recipe.merge else run.start
    follower = Follower()
    glances: list[np.ndarray] = []
    for capture in open_source(source, recipe.reading, start=start, stop=run.stop, every=run.every):
        follows = recipe.merge and capture.frame is not None
        step = follower.step_to(capture.thermal.values) if follows and capture.thermal else None
        if (capture.frame or 0) in run:
            eligible = recipe.detectors == ("water",) and capture.frame != run.start
            steps = [*glances, step] if eligible and step is not None else []
            glances = steps if _may_glance(steps, capture.size) else []
            yield _examine_capture(unit, capture, step, glance=bool(glances))


def _may_glance(steps: list[np.ndarray], size: Size) -> bool:
    """Whether a frame, `steps` after the last that was searched in full, shows much the same."""
    return 0 < len(steps) < _SPOTS_EVERY and shared_share(reduce(np.matmul, steps), size) > _GLANCE_OVERLAP


def _examine_capture(
    unit: WorkUnit, capture: Capture, to_previous: np.ndarray | None, *, glance: bool
) -> Examined:
    correction = unit.corrections.get(capture.frame, Correction())
    if correction.emissivity is not None or correction.reflected_c is not None:
        capture = open_capture(unit.file.source, capture.frame, unit.recipe.reading, correction)
    points = correction.control_points or unit.control_points
    view = view_of(capture, Settings(unit.recipe, unit.prepared, unit.roi, points))
    view = replace(view, glance=glance)
    record = record_of(unit.file.capture_id(capture.frame), view, unit.recipe)
    sightings, warnings = sightings_in(view, record, unit.recipe), record.warnings
    if capture.thermal and not sightings and "anomalies" in unit.recipe.detectors:
        warnings = warnings + unexplained_heat(capture.thermal, view.searched["thermal"])
    stem = f"{unit.key}-{capture.frame or 0}"
    pictures = {
        "stored_thermogram": capture.thermal and store_thermogram(unit.folder, stem, capture.thermal.values),
        "stored_photo": None if view.photo is None else store_photo(unit.folder, stem, view.photo),
    }
    return Examined(
        capture=record.model_copy(update=pictures | {"warnings": warnings}),
        sightings=sightings,
        to_previous=None if to_previous is None else to_matrix(to_previous),
        glanced=view.glance,
    )
