"""Making a capture ready for the detectors, and recording what is known of it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from thermalens.cameras.options import ignored_note
from thermalens.capture import Capture, Radiometry
from thermalens.errors import FileError, UsageError
from thermalens.imaging.anomalies import detection_limit
from thermalens.imaging.outlines import pixel_side
from thermalens.inspection.placing import expected_polarity, scale_of
from thermalens.inspection.prepare import Prepared
from thermalens.inspection.processing.aligning import Aligned, align_pair, by_hand, pair_of
from thermalens.inspection.processing.quality import quality_warnings
from thermalens.inspection.processing.roi import Roi
from thermalens.inspection.processing.searched import searched_masks, searched_outlines
from thermalens.inspection.processing.surface import surface_in
from thermalens.inspection.processing.view import View, reduced_photo
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Limits, Scale, to_matrix
from thermalens.inspection.review import ControlPoints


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
    return CaptureResult(
        id=id,
        frame=capture.frame,
        unit=thermal.unit if thermal else None,
        size=capture.size,
        visible_size=capture.photo.size if capture.photo else None,
        homography=None if homography is None else to_matrix(homography),
        alignment=view.aligned.how,
        warnings=_warnings(view, scale, recipe),
        metadata=capture.metadata,
        radiometry=thermal.radiometry if thermal else Radiometry(),
        palette=thermal.palette if thermal else None,
        expected=expected_polarity(capture, recipe, lit=view.photo is not None),
        inspected=searched_outlines(view.searched.get("thermal" if thermal else "visible"), capture.size),
        limits=_limits(view, scale, recipe),
        scale=scale,
    )


def _warnings(view: View, scale: Scale | None, recipe: Recipe) -> list[str]:
    capture = view.capture
    # A distance that gave the scale was not ignored, even if the format has no air path.
    warnings = [
        text for text in capture.warnings if not (scale and text.startswith(ignored_note("distance_m")))
    ]
    if recipe.reading.distance_m and not (scale or recipe.fov_deg or capture.metadata.fov_deg):
        warnings.append("Sizes are in pixels, as the file has no field of view: give --fov with --distance.")
    if capture.thermal:
        searched = view.searched["thermal"]
        warnings += quality_warnings(capture.thermal, searched, min_contrast_k=recipe.min_contrast_k)
    elif view.photo is None:
        warnings.append("Nothing was inspected: the photo is too dark or blank.")
    return warnings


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
