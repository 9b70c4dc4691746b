"""The detectors that a recipe can name. Each turns a view into labelled regions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from thermalens.capture import Role
from thermalens.imaging.anomalies import find_anomalies
from thermalens.imaging.crack_labels import too_faint_to_measure
from thermalens.imaging.geometry import resizing, size_of, warp
from thermalens.imaging.marks import Verdict
from thermalens.imaging.parts import label_parts
from thermalens.imaging.pipes import find_pipe_anomalies
from thermalens.inspection.recipe import Detector, Recipe
from thermalens.inspection.view import View, open_model
from thermalens.models.loading import decide

IN_PHOTO = Verdict("surface", "It was found in the photo.", 1.0)
_FAINT = Verdict("surface", "The photo hardly shows it, so its width is only an upper limit.", 1.0)
_SPECK_PX = 8  # A network's regions of fewer pixels are its noise.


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
    settings: dict[str, Any] = {"sensitivity": recipe.sensitivity, "min_contrast_k": recipe.min_contrast_k}
    return [
        Detection(
            "thermal",
            find(thermal.values, recipe.polarity, view.searched["thermal"], thermal.unit, **settings),
        )
    ]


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
    water, rejected = find_water(
        thermal.values,
        open_model(recipe.model or "water", recipe),
        polarity=recipe.polarity,
        unit=thermal.unit,
        roi=view.searched["thermal"],
        sensitivity=recipe.sensitivity,
        spots=not view.glance,
    )
    return [Detection("thermal", water, "water"), Detection("thermal", rejected, recipe.polarity)]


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
        open_model(recipe.model or "cracks", recipe),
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
    model, thermal, visible = open_model(recipe.model, recipe), view.capture.thermal, view.capture.photo
    image: Role = "thermal" if model.card.input == "thermal" else "visible"
    if image == "thermal" and thermal:
        probabilities = model.predict(thermal.values)
    elif image == "thermal" or visible is None or view.photo is None or view.capture.visible is None:
        return []
    elif model.card.input in {"fused", "both"} and thermal and view.aligned.homography is not None:
        probabilities = model.predict(
            view.capture.visible, warp(thermal.values, view.aligned.homography, visible.size)
        )
    elif model.card.input == "fused":
        return []
    else:
        probabilities = model.predict(view.capture.visible)
    # Sensitivity multiplies the odds of every class against the background.
    if probabilities.ndim == 2:
        classes = (probabilities > 1 / (1 + recipe.sensitivity)).view(np.uint8)
    else:
        probabilities[0] /= recipe.sensitivity
        classes = decide(probabilities)
    roi, size = view.searched[image], size_of(classes)
    classes = classes * warp(roi, resizing(size_of(roi), size), size)
    return [
        Detection(image, label_parts(classes == label, min_area_px=_SPECK_PX), kind)
        for label, kind in enumerate(model.card.kinds, 1)
    ]


DETECTORS: dict[Detector, Callable[[View, Recipe], list[Detection]]] = {
    "anomalies": partial(_anomalies, find_anomalies),
    "pipes": partial(_anomalies, find_pipe_anomalies),
    "published": _published,
    "water": _water,
    "cracks": _cracks,
    "model": _model,
}


def with_model(recipe: Recipe) -> Recipe:
    """Give a recipe's model its job: to find the surface, stand in for a shipped one, or detect alone."""
    if recipe.model is None:
        return recipe
    card = open_model(recipe.model, recipe).card
    if card.task == "surface":
        return recipe.model_copy(update={"surface": recipe.model, "model": None})
    stands_in = {(("water",), "thermal"): "water", (("crack",), "visible"): "cracks"}.get(
        (card.kinds, card.input)
    )
    if stands_in in recipe.detectors:
        return recipe
    photos = recipe.lone_photos or card.input in {"visible", "grey", "both"}
    return recipe.model_copy(update={"detectors": ("model",), "lone_photos": photos})


def model_notes(recipe: Recipe) -> list[str]:
    """What a reader should know of the models that a recipe runs."""
    if recipe.model is not None:
        card = open_model(recipe.model, recipe).card
        return [
            f"The model {recipe.model.name} was trained on: {card.trained_on or 'data that it does not name'}"
        ]
    return [note for name, note in _SHIPPED_NOTES.items() if name in recipe.detectors]


_SHIPPED_NOTES = {
    "water": "The water model has seen only simulated water, and one picture cannot tell water from round "
    "potting. Confirm each wet area by another method. To teach it real panels, review some frames, then "
    "run “thermalens labels” and “thermalens train --from water”.",
    "cracks": "The crack model learnt from public photos of walls and highways, and from simulated cracks.",
}
