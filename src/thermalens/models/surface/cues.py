"""Strokes that nobody had to draw: where the surface plainly is, and where it plainly is not."""

from collections.abc import Sequence

import cv2
import numpy as np

Look = tuple[float, float, float, float]  # Lightness, greenness, blueness and clutter, as in `Cells.looks`.

_MIDDLE = 0.2  # The spread of the weight that favours a photo's middle, as a share of its side.
_NEUTRAL = 0.2  # Pavement and concrete are about this close to grey.
_ONE_MATERIAL = (1.0, 0.1, 0.3, 1.0)  # How much each part of a look varies within a material.
# How far a cell may stray from the surface's look before it is something else.
_GREENER = 0.14  # Cheap lenses tint the corners by up to half of this, ...
_SLIGHTLY_GREENER = 0.07  # ... which counts only with the grain of leaves or the blue of water.
_BROWNER = 0.4
_BLUER = 0.15  # Only if it is lighter too: shadows are blue.
_BUSIER = 1.1
_PALE = -0.08  # The lightness of an overcast sky, which is grey too.
_BLOWN_OUT = 0.02  # The lightness of a white sky.
_LEAST_SHARE = 0.015  # Of a photo: anything smaller is a mark on the surface.


def middle_weights(shape: tuple[int, ...]) -> np.ndarray:
    """(rows, columns) weights that are 1 at the centre and fall off outwards."""
    y, x = (np.linspace(-0.5, 0.5, side) for side in shape[:2])
    return np.exp(-(x**2 + y[:, None] ** 2) / (2 * _MIDDLE**2))


def typical_look(looks: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> Look:
    """The commonest look of weighted cells. Greyish ones count more, so a road outweighs its verges."""
    cells = np.concatenate([look.reshape(-1, 4) for look in looks])
    weight = np.concatenate([own.ravel() for own in weights])
    colourful = np.hypot(3 * cells[:, 1], cells[:, 2]) / _NEUTRAL
    weight = weight / (1 + colourful**4) * np.where(cells[:, 0] > _PALE, 0.1, 1)
    # Mean shift, from the calmer cells: the mean of a wall and the bushes beside it looks like neither.
    look = np.array(
        [
            np.quantile(plane, share, weights=weight, method="inverted_cdf")
            for plane, share in zip(cells.T, (0.5, 0.5, 0.5, 0.25), strict=True)
        ]
    )
    for _ in range(5):
        near = weight / (1 + (((cells - look) / _ONE_MATERIAL) ** 2).sum(axis=1)) ** 3
        look = near @ cells / near.sum()
    lightness, green, blue, clutter = look.round(4).tolist()
    return lightness, green, blue, clutter


def unlike(looks: np.ndarray, surface: Look) -> np.ndarray:
    """The cells that look like vegetation, water, soil, sky or clutter beside the surface."""
    return _other_colour(looks, surface) | (looks[..., 3] - surface[3] > _BUSIER)


def surroundings(outside: np.ndarray, looks: np.ndarray, surface: Look) -> np.ndarray:
    """The parts of a mask that lie round the surface rather than on it.

    They are broad and reach the photo's edge. Cracks and markings are narrow. Patches, vehicles and shadows
    are enclosed by the surface or cut by one side only, and are not green.
    """
    broad = cv2.morphologyEx(cv2.medianBlur(outside.astype(np.uint8), 3), cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels = cv2.connectedComponents(broad, connectivity=4)
    area = np.bincount(labels.ravel(), minlength=count)
    rims = np.array([np.bincount(side, minlength=count) for side in (*labels[[0, -1]], *labels.T[[0, -1]])])
    sides = (rims > 0).sum(axis=0)
    shallow = area < 0.25 * rims.sum(axis=0) ** 2  # As a verge is that comes in at one side.
    green = np.bincount(labels.ravel(), _green(looks, surface).ravel()) > 0.25 * area
    kept = (area >= _LEAST_SHARE * outside.size) & ((sides >= 2) | ((sides == 1) & (shallow | green)))
    # Without some foreign colour it may be a darker concrete, or a web of cracks.
    kept &= np.bincount(labels.ravel(), _other_colour(looks, surface).ravel()) > 0.15 * area
    kept[0] = False
    return kept[labels]


def _other_colour(looks: np.ndarray, surface: Look) -> np.ndarray:
    lighter, _, bluer, _ = (looks - surface).transpose(2, 0, 1)
    sky = ((bluer > _BLUER) & (lighter > 0.1)) | ((looks[..., 0] > _BLOWN_OUT) & (lighter > 0.3))
    return _green(looks, surface) | (bluer < -_BROWNER) | sky


def _green(looks: np.ndarray, surface: Look) -> np.ndarray:
    _, greener, bluer, busier = (looks - surface).transpose(2, 0, 1)
    return greener > np.where((busier > _BUSIER / 3) | (bluer > 2 * _BLUER), _SLIGHTLY_GREENER, _GREENER)
