"""The models that a recipe runs: the shipped ones, and the job that the user's own is given."""

from pathlib import Path

import cv2

from thermalens.inspection.recipe import Detector, Recipe
from thermalens.models.card import Card
from thermalens.models.loading import Model, load_model

_SHIPPED_NOTES = {
    "water": "The water model has seen only simulated water, and one picture cannot tell water from round "
    "potting. Confirm each wet area by another method. To teach it real panels, review some frames, then "
    "run “thermalens labels” and “thermalens train --from water”.",
    "cracks": "The crack model learnt from public photos of walls and highways, and from simulated cracks.",
}


def open_model(name_or_path: str | Path, recipe: Recipe) -> Model:
    """A model that uses as many threads as this process's other work does: in a worker, one."""
    return load_model(name_or_path, device=recipe.device, threads=cv2.getNumThreads())


def with_model(recipe: Recipe) -> Recipe:
    """Give a recipe's model its job: to find the surface, stand in for a shipped one, or detect alone."""
    if recipe.model is None:
        return recipe
    card = open_model(recipe.model, recipe).card
    if card.task == "surface":
        return recipe.model_copy(update={"surface": recipe.model, "model": None})
    if _stands_in_for(card) in recipe.detectors:
        return recipe
    photos = recipe.lone_photos or card.input in {"visible", "grey", "both"}
    return recipe.model_copy(update={"detectors": ("model",), "lone_photos": photos})


def model_for(detector: Detector, recipe: Recipe) -> Model:
    """The shipped model of a detector's name, unless the user's own stands in for that one."""
    if recipe.model is not None:
        own = open_model(recipe.model, recipe)
        if _stands_in_for(own.card) == detector:
            return own
    return open_model(detector, recipe)


def model_notes(recipe: Recipe) -> list[str]:
    """What a reader should know of the models that a recipe runs."""
    notes, replaced = [], None
    if recipe.model is not None:
        card = open_model(recipe.model, recipe).card
        data = card.trained_on or "data that it does not name"
        notes, replaced = [f"The model {recipe.model.name} was trained on: {data}"], _stands_in_for(card)
    shipped = set(recipe.detectors) - {replaced}
    return notes + [note for name, note in _SHIPPED_NOTES.items() if name in shipped]


def _stands_in_for(card: Card) -> Detector | None:
    if (card.kinds, card.input) == (("water",), "thermal"):
        return "water"
    return "cracks" if (card.kinds, card.input) == (("crack",), "visible") else None
