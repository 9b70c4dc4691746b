"""The surface to inspect: learning it from a survey's photos, and finding it in each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from thermalens.imaging.geometry import Size
from thermalens.inspection.recipe import Recipe
from thermalens.inspection.results import Record
from thermalens.inspection.review import Stroke
from thermalens.inspection.units import Hashed


class SurfaceClassifier(Record):
    pass


def stroke_files(recipe: Recipe, files: Sequence[Hashed]) -> list[tuple[Hashed, Path]]:
    """Each mask of `recipe.strokes`, with the file on whose photo it was painted."""
    return []


def read_strokes(path: Path, photo: np.ndarray) -> np.ndarray:
    """A mask file's strokes on the grid of the reduced photo."""
    raise NotImplementedError


def painted(strokes: Sequence[Stroke], full_size: Size, photo: np.ndarray) -> np.ndarray:
    """The review page's strokes on the grid of the reduced photo."""
    raise NotImplementedError


def learn_surface(
    recipe: Recipe, photos: Sequence[np.ndarray], taught: Sequence[tuple[np.ndarray, np.ndarray]]
) -> SurfaceClassifier | None:
    """From photos with their strokes if there are any, in any recipe; else the dominant material, if asked."""
    return None


def surface_in(photo: np.ndarray, classifier: SurfaceClassifier | None, recipe: Recipe) -> np.ndarray | None:
    """The bool mask of the surface in a reduced photo, by classifier or texture model; None to search it all."""
    return None
