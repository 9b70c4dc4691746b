"""Detect, classify and measure: from a view to its sightings."""

from thermalens.imaging.contrast import RegionFigures, measure_regions
from thermalens.imaging.depth.marks import Verdict, judge_depth
from thermalens.inspection.measure import bounded, measure_labels
from thermalens.inspection.processing.decks import second_opinions
from thermalens.inspection.processing.detectors import DETECTORS, IN_PHOTO, Detection
from thermalens.inspection.processing.view import View
from thermalens.inspection.rating import ranked
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Sighting


def sightings_in(view: View, record: CaptureResult, recipe: Recipe) -> list[Sighting]:
    sightings = []
    for name in recipe.detectors:
        # The report promises this contrast as measured, which may be a little less than the detector saw.
        least_k = recipe.min_contrast_k if name in {"anomalies", "pipes"} and record.unit == "celsius" else 0
        for found in DETECTORS[name](view, recipe):
            sightings += ranked(
                [seen for seen in _measured(found, view, record, recipe) if _reaches(seen, least_k)]
            )
    return sightings


def _reaches(sighting: Sighting, least_k: float) -> bool:
    contrast = sighting.temperatures.contrast if sighting.temperatures else None
    return contrast is None or abs(contrast) >= least_k


def _measured(found: Detection, view: View, record: CaptureResult, recipe: Recipe) -> list[Sighting]:
    if (count := int(found.labels.max())) == 0:
        return []
    figures = _figures(found, view)
    kinds = [found.kind] * count if found.kind else [_polarity(own) for own in figures]
    verdicts = found.verdicts or [_verdict(found, label, view) for label in range(1, count + 1)]
    if recipe.headline == "subsurface" and figures:
        verdicts = second_opinions(verdicts, found.labels, figures, view)
    sightings = measure_labels(record, found.image, found.labels, kinds, figures)
    return [
        (bounded(seen) if faint else seen).model_copy(
            update={"depth": verdict.depth, "evidence": verdict.evidence}
        )
        for seen, verdict, faint in zip(sightings, verdicts, found.faint or [False] * count, strict=True)
    ]


def _figures(found: Detection, view: View) -> list[RegionFigures]:
    thermal = view.capture.thermal
    if thermal is None or found.image == "visible" or found.kind == "crack":
        return []
    # Without degrees the figures only pick the best sighting, and a video's other frames will supply that.
    if view.glance and found.kind and thermal.unit == "relative":
        return []
    return measure_regions(thermal.values, found.labels, view.searched["thermal"])


def _polarity(figures: RegionFigures) -> str:
    return "cold" if figures.contrast < 0 else "warm"


def _verdict(found: Detection, label: int, view: View) -> Verdict:
    if found.image == "visible":
        return IN_PHOTO
    if view.photo_on_thermal is None:
        return Verdict("unknown", view.aligned.how, 0.0)
    photo, reached = view.photo_on_thermal
    return judge_depth(found.labels == label, photo, valid=reached)
