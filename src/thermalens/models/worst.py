"""A page of the pictures on which a model does worst."""

import base64
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader

from thermalens.files import write_atomically
from thermalens.imaging.encoding import to_jpeg
from thermalens.imaging.geometry import shrink
from thermalens.imaging.palettes import colourise, display_range
from thermalens.models.evaluation import Labelled, PictureResult, predict_labels
from thermalens.models.loading import Model
from thermalens.models.scoring import defect_iou

SHOWN = 24
LONG_SIDE_PX = 640
# From Okabe and Ito's set, which colour-blind readers can tell apart.
COLOURS = {
    "right": (0, 158, 115),
    "missed": (213, 94, 0),
    "false": (86, 180, 233),
    "wrong class": (240, 228, 66),
}


def write_worst(
    path: Path, title: str, model: Model, examples: Sequence[Labelled], results: Sequence[PictureResult]
) -> None:
    """Write one HTML file with each of the worst pictures beside its errors."""
    ranked = sorted(zip(examples, results, strict=True), key=lambda pair: pair[1].badness, reverse=True)
    pictures = []
    for example, result in ranked[:SHOWN]:
        picture = example.picture
        rgb = picture if picture.ndim == 3 else colourise(picture, *display_range(picture))
        errors = paint_errors(rgb, example.mask, predict_labels(model, example), len(model.card.kinds))
        pictures.append(
            (example.name, defect_iou(result.confusion), result.defects.sum(0), _uri(rgb), _uri(errors))
        )
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("worst.html")
    write_atomically(
        path, template.render(title=title, total=len(examples), pictures=pictures, colours=COLOURS)
    )


def paint_errors(rgb: np.ndarray, truth: np.ndarray, predicted: np.ndarray, kinds: int) -> np.ndarray:
    """The picture in dim grey, darker still where it is not scored, under the `COLOURS`."""
    canvas = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) // 2, cv2.COLOR_GRAY2RGB)
    true, said = (truth > 0) & (truth <= kinds), predicted > 0
    canvas[truth > kinds] //= 3
    canvas[true & said] = COLOURS["wrong class"]
    canvas[true & (truth == predicted)] = COLOURS["right"]
    canvas[true & ~said] = COLOURS["missed"]
    canvas[~true & said] = COLOURS["false"]
    return canvas


def _uri(rgb: np.ndarray) -> str:
    jpeg = to_jpeg(shrink(rgb, LONG_SIDE_PX), 88)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
