"""Step 1: what a fixed sample of the survey says about all of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from thermalens.capture import Capture
from thermalens.errors import FileError
from thermalens.inspection.cache import Cached
from thermalens.inspection.processing.aligning import Pair, Rig, by_hand, estimate_rig, pair_of
from thermalens.inspection.processing.strokes import painted, read_strokes, stroke_files
from thermalens.inspection.processing.surface import learn_surface
from thermalens.inspection.processing.view import reduced_photo
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.review import Correction, Review
from thermalens.inspection.units import Hashed, frame_of, open_capture
from thermalens.models.surface import SurfaceClassifier

SAMPLE_SIZE = 8
_RIGID = {"fixed", "per-frame-or-fixed"}


class Prepared(Cached):
    rigs: dict[str, Rig] = {}
    surface: SurfaceClassifier | None = None


@dataclass(frozen=True)
class Lesson:
    """A capture from which the inspector taught something that holds for the whole survey."""

    file: Hashed
    frame: int | None = None
    correction: Correction = field(default_factory=Correction)
    strokes: Path | None = None


@dataclass(frozen=True)
class Preparation:
    recipe: Recipe
    sample: list[Hashed]
    lessons: list[Lesson]


def plan_preparation(files: Sequence[Hashed], recipe: Recipe, review: Review) -> Preparation | None:
    """What there is to prepare, if anything."""
    by_digest = {file.digest: file for file in files}
    lessons = [Lesson(file, strokes=path) for file, path in stroke_files(recipe, files)]
    for capture_id, given in sorted(review.corrections.items()):
        digest, frame = frame_of(capture_id)
        points = given.control_points if given.control_points_for_all else None
        if digest in by_digest and (points or given.strokes):
            lessons.append(
                Lesson(by_digest[digest], frame, Correction(control_points=points, strokes=given.strokes))
            )
    count = SAMPLE_SIZE if recipe.alignment in _RIGID or recipe.surface == "dominant" else 0
    # In the order of their hashes, files are a random sample that seldom changes when more are added.
    sample = sorted(files, key=lambda file: (file.photo_digest is None, file.digest))[:count]
    return Preparation(recipe, sample, lessons) if sample or lessons else None


def prepare(job: Preparation) -> Prepared:
    recipe, photos, taught = job.recipe, [], []
    pairs: dict[str, list[Pair]] = defaultdict(list)
    for _, capture, photo in _opened([Lesson(file) for file in job.sample], recipe):
        photos.append(photo)
        if recipe.alignment in _RIGID and (pair := pair_of(capture, photo)):
            pairs[pair.rig].append(pair)
    rigs = {name: rig for name, own in pairs.items() if (rig := estimate_rig(own))}
    for lesson, capture, photo in _opened(job.lessons, recipe):
        assert capture.photo is not None
        if lesson.correction.control_points and (pair := pair_of(capture, photo)):
            rigs[pair.rig] = by_hand(lesson.correction.control_points)
        if lesson.correction.strokes:
            taught.append((photo, painted(lesson.correction.strokes, capture.photo.size, photo)))
        if lesson.strokes:
            taught.append((photo, read_strokes(lesson.strokes, photo)))
    return Prepared(rigs=rigs, surface=learn_surface(recipe, photos, taught))


def _opened(lessons: Sequence[Lesson], recipe: Recipe) -> Iterator[tuple[Lesson, Capture, np.ndarray]]:
    """Those that have a usable photo. A file that cannot be read is reported when its turn comes."""
    for lesson in lessons:
        with suppress(FileError):
            capture = open_capture(lesson.file.source, lesson.frame, recipe.reading)
            if (photo := reduced_photo(capture)) is not None:
                yield lesson, capture, photo
