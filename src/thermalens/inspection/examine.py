"""What one capture shows: its record and its sightings."""

import math
from dataclasses import dataclass, replace

import numpy as np

from thermalens.cameras.options import ignored_note
from thermalens.capture import Capture, Radiometry
from thermalens.errors import FileError, UsageError
from thermalens.imaging.anomalies import detection_limit
from thermalens.imaging.contrast import measure_regions
from thermalens.imaging.marks import Verdict, judge_depth
from thermalens.imaging.outlines import pixel_side
from thermalens.inspection.aligning import Aligned, align_pair, by_hand, pair_of
from thermalens.inspection.decks import second_opinions
from thermalens.inspection.detectors import DETECTORS, IN_PHOTO, Detection
from thermalens.inspection.measure import bounded, measure_labels
from thermalens.inspection.placing import expected_polarity, scale_of
from thermalens.inspection.prepare import Prepared
from thermalens.inspection.quality import quality_warnings
from thermalens.inspection.rating import ranked
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Limits, Scale, Sighting, to_matrix
from thermalens.inspection.review import ControlPoints
from thermalens.inspection.roi import Roi
from thermalens.inspection.searched import searched_masks, searched_outlines
from thermalens.inspection.surface import surface_in
from thermalens.inspection.view import View, reduced_photo


@dataclass(frozen=True)
class Settings:
    """What holds for one capture."""

    recipe: Recipe
    prepared: Prepared
    roi: Roi | None
    control_points: ControlPoints | None


def view_of(capture: Capture, settings: Settings) -> View:
    """Decode the photo, align it and find the surface. A damaged photo does not cost the thermogram."""
    try:
        photo = reduced_photo(capture)
    except FileError as error:
        if capture.thermal is None:
            raise
        capture, photo = _warned(replace(capture, photo=None), f"The photo {error.reason}."), None
    aligned = _aligned(capture, photo, settings)
    surface = None if photo is None else surface_in(photo, settings.prepared.surface, settings.recipe)
    if (
        capture.thermal
        and settings.recipe.surface != "all"
        and (surface is None or aligned.homography is None)
    ):
        capture = _warned(
            capture, "With no aligned photo to show the surface, the whole thermogram was searched."
        )
    return View(capture, photo, aligned, searched_masks(capture, photo, aligned, surface, settings.roi))


def record_of(id: str, view: View, recipe: Recipe) -> CaptureResult:
    capture, thermal, homography = view.capture, view.capture.thermal, view.aligned.homography
    scale = scale_of(capture, homography, recipe)
    # A distance that gave the scale was not ignored, even if the format has no air path.
    warnings = [
        text for text in capture.warnings if not (scale and text.startswith(ignored_note("distance_m")))
    ]
    if thermal:
        warnings += quality_warnings(thermal, view.searched["thermal"], min_contrast_k=recipe.min_contrast_k)
    elif view.photo is None:
        warnings.append("Nothing was inspected: the photo is too dark or blank.")
    return CaptureResult(
        id=id,
        frame=capture.frame,
        unit=thermal.unit if thermal else None,
        size=capture.size,
        visible_size=capture.photo.size if capture.photo else None,
        homography=None if homography is None else to_matrix(homography),
        alignment=view.aligned.how,
        warnings=warnings,
        metadata=capture.metadata,
        radiometry=thermal.radiometry if thermal else Radiometry(),
        palette=thermal.palette if thermal else None,
        expected=expected_polarity(capture, recipe, lit=view.photo is not None),
        inspected=searched_outlines(view.searched.get("thermal" if thermal else "visible"), capture.size),
        limits=_limits(view, scale, recipe),
        scale=scale,
    )


def sightings_in(view: View, record: CaptureResult, recipe: Recipe) -> list[Sighting]:
    """Detect, classify and measure."""
    detections = [found for name in recipe.detectors for found in DETECTORS[name](view, recipe)]
    return [
        sighting
        for found in detections
        if found.labels.any()
        for sighting in _measured(found, view, record, recipe)
    ]


def _warned(capture: Capture, warning: str) -> Capture:
    return replace(capture, warnings=(*capture.warnings, warning))


def _aligned(capture: Capture, photo: np.ndarray | None, settings: Settings) -> Aligned:
    if capture.photo is None or capture.thermal is None:
        return Aligned("There is no photo." if capture.thermal else "There is no thermogram.")
    if (pair := pair_of(capture, photo)) is None:
        return Aligned("The photo is too dark or blank to use.")
    rig = settings.prepared.rigs.get(pair.rig)
    if settings.control_points:
        try:
            rig = by_hand(settings.control_points, (capture.size, capture.photo.size))
        except UsageError as error:  # A survey's points may be for another of its cameras.
            return Aligned(str(error))
    return align_pair(pair, rig, settings.recipe)


def _limits(view: View, scale: Scale | None, recipe: Recipe) -> Limits:
    """Those of the anomaly detector, which also backs the water model. The others' are not known."""
    thermal = view.capture.thermal
    if (
        not thermal
        or view.glance
        or not view.searched["thermal"].any()
        or {*recipe.detectors} <= {"cracks", "model", "published"}
    ):
        return Limits()
    size_px, contrast = detection_limit(
        thermal.values,
        view.searched["thermal"],
        thermal.unit,
        sensitivity=recipe.sensitivity,
        min_contrast_k=recipe.min_contrast_k,
    )
    to_metres = scale and scale.to_metres.get("thermal")
    return Limits(
        contrast_k=round(contrast, 2) if thermal.unit == "celsius" and math.isfinite(contrast) else None,
        size_px=size_px,
        size_m=round(size_px * pixel_side(np.array(to_metres), thermal.size), 4) if to_metres else None,
    )


def _measured(found: Detection, view: View, record: CaptureResult, recipe: Recipe) -> list[Sighting]:
    count, thermal = int(found.labels.max()), view.capture.thermal
    figures = []
    # Without degrees the figures only pick the best sighting, and a video's other frames will supply that.
    if (
        thermal
        and found.image == "thermal"
        and found.kind != "crack"
        and not (view.glance and thermal.unit == "relative")
    ):
        figures = measure_regions(thermal.values, found.labels, view.searched["thermal"])
    kinds = (
        [found.kind] * count if found.kind else ["cold" if own.contrast < 0 else "warm" for own in figures]
    )
    verdicts = found.verdicts or [_verdict(found, label, view) for label in range(1, count + 1)]
    if recipe.headline == "subsurface" and figures:
        verdicts = second_opinions(verdicts, found.labels, figures, view)
    sightings = ranked(measure_labels(record, found.image, found.labels, kinds, figures))
    if found.faint:
        sightings = [
            bounded(seen) if faint else seen for seen, faint in zip(sightings, found.faint, strict=True)
        ]
    return [
        sighting.model_copy(update={"depth": verdict.depth, "evidence": verdict.evidence})
        for sighting, verdict in zip(sightings, verdicts, strict=True)
    ]


def _verdict(found: Detection, label: int, view: View) -> Verdict:
    if found.image == "visible":
        return IN_PHOTO
    if view.photo_on_thermal is None:
        return Verdict("unknown", view.aligned.how, 0.0)
    photo, reached = view.photo_on_thermal
    return judge_depth(found.labels == label, photo, valid=reached)
