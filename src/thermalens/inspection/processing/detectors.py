"""The detectors that a recipe can name. Each turns a view into labelled regions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from thermalens.capture import Polarity, Role
from thermalens.imaging.anomalies import find_anomalies
from thermalens.imaging.anomalies.markings import without_markings
from thermalens.imaging.anomalies.pipes import find_pipe_anomalies
from thermalens.imaging.cracks.labels import too_faint_to_measure
from thermalens.imaging.depth.marks import Verdict
from thermalens.imaging.geometry import resizing, size_of, warp
from thermalens.imaging.parts import label_parts
from thermalens.inspection.processing.models import model_for, open_model
from thermalens.inspection.processing.view import View
from thermalens.inspection.recipe import Detector, Recipe
from thermalens.models.loading import Model, likeliest_labels

IN_PHOTO = Verdict("surface", "It was found in the photo.", 1.0)
_FAINT = Verdict("surface", "The photo hardly shows it, so its width is only an upper limit.", 1.0)
_SPECK_PX = 8  # A network's regions of fewer pixels are its noise.

_OPPOSITE = "It looks like water of the other polarity: check --polarity, and --palette if it was black-hot."


@dataclass(frozen=True, eq=False)
class Detection:
    """Connected regions, labelled 1 to N, on the full-size grid of one of a capture's pictures."""

    image: Role
    labels: np.ndarray
    kind: str | None = None  # None: warm or cold, as each region measures.
    verdicts: list[Verdict] | None = None  # None: the photo is to be asked.
    faint: list[bool] | None = None  # For each region, whether its outline only bounds its width.


def _anomalies(find: Callable[..., np.ndarray], view: View, recipe: Recipe) -> list[Detection]:
    if (thermal := view.capture.thermal) is None:
        return []
    values = thermal.values
    if recipe.headline == "subsurface" and view.photo_on_thermal:
        values = without_markings(values, view.photo_on_thermal[0], view.searched["thermal"])
    labels = find(
        values,
        recipe.polarity,
        view.searched["thermal"],
        thermal.unit,
        sensitivity=recipe.sensitivity,
        min_contrast_k=recipe.min_contrast_k,
    )
    return [Detection("thermal", labels)]


def _published(view: View, recipe: Recipe) -> list[Detection]:
    from thermalens.models.published import find_published

    if (thermal := view.capture.thermal) is None:
        return []
    photo, reached = view.photo_on_thermal or (None, True)
    labels, verdicts = find_published(thermal.values, photo, view.searched["thermal"] & reached)
    return [Detection("thermal", labels, verdicts=verdicts)]


def _water(view: View, recipe: Recipe) -> list[Detection]:
    from thermalens.models.water import find_water

    if (thermal := view.capture.thermal) is None:
        return []
    model, roi = model_for("water", recipe), view.searched["thermal"]
    water, rejected = find_water(
        thermal.values,
        model,
        polarity=recipe.polarity,
        unit=thermal.unit,
        roi=roi,
        sensitivity=recipe.sensitivity,
        spots=not view.glance,
    )
    found = [Detection("thermal", water, "water"), Detection("thermal", rejected, recipe.polarity)]
    if not (water.any() or view.glance or recipe.polarity == "both"):
        # The wrong polarity or palette must not pass for a dry panel.
        other: Polarity = "warm" if recipe.polarity == "cold" else "cold"
        labels, _ = find_water(thermal.values, model, polarity=other, roi=roi, spots=False)
        found.append(Detection("thermal", labels, other, [Verdict("unknown", _OPPOSITE, 0.0)] * labels.max()))
    return found


def _cracks(view: View, recipe: Recipe) -> list[Detection]:
    from thermalens.models.cracks import find_cracks

    capture = view.capture
    if view.photo is None and capture.thermal is None:
        return []
    image: Role = "thermal" if view.photo is None else "visible"
    # A poor photo is the one that needs the thermogram, and also the one that cannot be aligned.
    homography = view.aligned.rough
    helps = view.photo is None or homography is not None
    labels = find_cracks(
        None if view.photo is None else capture.visible,
        capture.thermal.values if capture.thermal and helps else None,
        model_for("cracks", recipe),
        homography=homography,
        roi=view.searched[image],
        sensitivity=recipe.sensitivity,
    )
    if view.photo is None or capture.visible is None:
        return [Detection(image, labels, "crack")]
    faint = too_faint_to_measure(labels, capture.visible)
    return [Detection(image, labels, "crack", [_FAINT if own else IN_PHOTO for own in faint], faint)]


def _model(view: View, recipe: Recipe) -> list[Detection]:
    """The user's own model, each of whose classes is a kind of finding."""
    assert recipe.model is not None
    model = open_model(recipe.model, recipe)
    if (probabilities := _predicted(model, view)) is None:
        return []
    # Sensitivity multiplies the odds of every class against the background.
    if probabilities.ndim == 2:
        classes = (probabilities > 1 / (1 + recipe.sensitivity)).view(np.uint8)
    else:
        probabilities[0] /= recipe.sensitivity
        classes = likeliest_labels(probabilities)
    image: Role = "thermal" if model.card.input == "thermal" else "visible"
    roi, size = view.searched[image], size_of(classes)
    classes = classes * warp(roi, resizing(size_of(roi), size), size)
    return [
        Detection(image, label_parts(classes == label, min_area_px=_SPECK_PX), kind)
        for label, kind in enumerate(model.card.kinds, 1)
    ]


def _predicted(model: Model, view: View) -> np.ndarray | None:
    """A model's probabilities, unless the capture lacks a picture that it needs."""
    thermal, homography = view.capture.thermal, view.aligned.homography
    if model.card.input == "thermal":
        return model.predict(thermal.values) if thermal else None
    if view.photo is None or (photo := view.capture.visible) is None:
        return None
    if model.card.input in {"fused", "both"} and thermal and homography is not None:
        return model.predict(photo, warp(thermal.values, homography, size_of(photo)))
    return None if model.card.input == "fused" else model.predict(photo)


DETECTORS: dict[Detector, Callable[[View, Recipe], list[Detection]]] = {
    "anomalies": partial(_anomalies, find_anomalies),
    "pipes": partial(_anomalies, find_pipe_anomalies),
    "published": _published,
    "water": _water,
    "cracks": _cracks,
    "model": _model,
}
