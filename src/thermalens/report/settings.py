"""The equipment and the settings of a survey, as the report lists them."""

from collections import defaultdict
from collections.abc import Sequence

from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import CaptureResult, Inspection
from thermalens.report import wording
from thermalens.report.summary import spread

_DETECTORS = {
    "anomalies": "warm and cold areas, each against its own surround",
    "pipes": "warm and cold areas, pipe against the pipe beside it",
    "published": "the published thermal and texture segmentation",
    "water": "water in honeycomb, by a neural network",
    "cracks": "cracks, by a neural network",
    "model": "the classes of the inspector's own model",
}
_ALIGNMENTS = {
    "per-frame": "for each capture",
    "per-frame-or-fixed": "for each capture, or else once for the camera",
    "fixed": "once for the camera",
    "none": "taken as aligned already",
}


def equipment(inspection: Inspection) -> list[dict[str, str]]:
    """A row for each camera, with the range of the settings that its temperatures rest on."""
    cameras = defaultdict(list)
    for capture in inspection.captures:
        metadata = capture.metadata
        cameras[metadata.camera or "Not recorded", metadata.serial or "", metadata.format].append(capture)
    degrees = inspection.recipe.report.degrees
    return [
        {"camera": camera, "serial": serial, "format": file_format} | _camera_settings(captures, degrees)
        for (camera, serial, file_format), captures in cameras.items()
    ]


def method(recipe: Recipe) -> dict[str, str]:
    """The settings that decide what is found, by their labels."""
    thermal = set(recipe.detectors) != {"cracks"}
    surface = {"all": "the whole picture", "dominant": "the material that dominates the photos"}
    rows = {
        "Recipe": recipe.base,
        "Searched for": "; ".join(_DETECTORS[detector] for detector in recipe.detectors),
        "Polarity": thermal and ("warm and cold" if recipe.polarity == "both" else recipe.polarity),
        "Sensitivity": f"{recipe.sensitivity:g}",
        "Least contrast": thermal
        and wording.difference(recipe.min_contrast_k, recipe.report.degrees, signed=False),
        "Surface": surface.get(str(recipe.surface), "as given by the inspector")
        + (", within a region of interest" if recipe.roi else ""),
        "Photo alignment": "by control points" if recipe.control_points else _ALIGNMENTS[recipe.alignment],
        "Frames used": recipe.every > 1 and f"1 in {recipe.every} of each recording",
    }
    return {label: text for label, text in rows.items() if isinstance(text, str)}


def thresholds(recipe: Recipe) -> dict[str, list[str]]:
    """The figures from which a finding is of medium and of high priority."""
    steps, degrees = recipe.priority, recipe.report.degrees
    rows = {}
    if set(recipe.detectors) != {"cracks"}:
        if steps.contrast_k:
            rows["Contrast"] = [wording.difference(step, degrees, signed=False) for step in steps.contrast_k]
        if steps.area_m2:
            rows["Area"] = [wording.area(step) for step in steps.area_m2]
    if "cracks" in recipe.detectors:
        rows["Crack width"] = [f"{step:g}\xa0mm" for step in steps.crack_width_mm]
    return rows


def _camera_settings(captures: Sequence[CaptureResult], degrees: wording.Degrees) -> dict[str, str]:
    settings = [capture.radiometry for capture in captures]

    def temperature(value_c: float) -> str:
        return wording.temperature(value_c, degrees)

    return {
        "captures": f"{len(captures):,}",
        "size": ", ".join(sorted({"{}×{}".format(*capture.size) for capture in captures})[:3]),
        "emissivity": spread((setting.emissivity for setting in settings), "{:.2f}".format),
        "reflected": spread((setting.reflected_c for setting in settings), temperature),
        "air": spread((setting.air_c for setting in settings), temperature),
        "humidity": spread((setting.humidity_pct for setting in settings), "{:.0f}\xa0%".format),
        "distance": spread((setting.distance_m for setting in settings), "{:.3g}\xa0m".format),
    }
