"""Masking what a camera draws over its thermogram: text, logo, crosshair and colour bar.

To hide a real hot spot is worse than to leave a stray mark. So a picture must first prove that it is a
screen, by a bar, by words near its edge or by a central crosshair; only then are lesser marks masked too.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from thermalens.imaging.geometry import shrink
from thermalens.imaging.overlay_bar import Bar, Box
from thermalens.imaging.overlay_text import find_words, label_around
from thermalens.imaging.palette_levels import nearest_colours, screen_scale, to_ycc

_EDGE_ZONE = 0.15  # Some of a screen's words come within this share of the picture from its edge.
_FOREIGN = 20  # A colour this far from the palette is none of its own, however compressed.
_CROSSHAIR_PX = 21  # Half the width of that of FLIR's cameras with MSX.
_LINE_CONTRAST = 45
_LINE_LENGTH_PX = 6
_STILL_CONTRAST = 22  # Of detail finer than a thermal lens resolves.
_MAX_STILL_SHARE = 0.1  # With more, it is the camera that stands still.


def find_overlay(rgb: np.ndarray, bar: Bar | None, colours: np.ndarray, *, embossed: bool) -> np.ndarray:
    """The bool (H, W) mask of everything drawn on one picture whose palette is `colours`.

    An `embossed` picture is full of sharp marks that are not overlay, so only the usual places are searched.
    """
    brightness = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    scale = screen_scale(rgb)
    words = find_words(rgb, dark=not embossed)
    outer_words = [word for word in words if _near_edge(word, brightness.shape)]
    level, upright = _ruled_lines(brightness), _ruled_lines(cv2.transpose(brightness)).T
    mask = _crosshair(level, upright) | _other_pictures(rgb, colours)
    if bar is None and not outer_words:
        return mask
    for word in outer_words if embossed else words:
        mask[window_of(label_around(word, brightness))] = True
    if bar:
        for box in (bar.box, *bar_labels(bar)):
            mask[window_of(box, margin=round(3 * scale))] = True
    marks = _foreign_hues(rgb, colours)
    if embossed:
        y, x = rgb.shape[0] // 2, rgb.shape[1] // 2
        mask[window_of((x, y, x, y), margin=round(_CROSSHAIR_PX * scale))] = True
    else:
        marks |= level | upright
    return _joined(mask | grow(marks, 2 + scale), 5 * scale)


def find_still_overlay(frames: Sequence[np.ndarray], overlays: Sequence[np.ndarray]) -> np.ndarray:
    """A video's overlay: what the `overlays` of several frames share, and sharp detail that never moves."""
    mask = np.sum(overlays, axis=0) >= max(len(frames) / 3, min(len(frames), 2))
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    detail = np.sort([grey.astype(np.int16) - cv2.blur(grey, (3, 3)) for grey in greys], axis=0)
    spare = len(frames) // 6  # A white mark vanishes while something white passes behind it.
    scale = screen_scale(mask)
    still = grow((detail[spare] > _STILL_CONTRAST) | (detail[-1 - spare] < -_STILL_CONTRAST), 2 + scale)
    if (still & ~mask).mean() < _MAX_STILL_SHARE and _scene_moves(greys, mask | still):
        mask |= still
    return _joined(mask, 5 * scale)


def usual_places(shape: tuple[int, ...]) -> np.ndarray:
    """The border and the centre of a screen, where most overlay is."""
    height, width = shape[:2]
    mask = np.ones((height, width), bool)
    mask[height // 8 : height - height // 8, width // 10 : width - width // 10] = False
    mask[height * 5 // 14 : height * 9 // 14, width * 7 // 18 : width * 11 // 18] = True
    return mask


def bar_labels(bar: Bar) -> tuple[Box, Box]:
    """Where the temperatures of a bar's two ends are written."""
    left, top, right, bottom = bar.box
    size = round(max(right - left, bottom - top) / 8)
    if bottom - top > right - left:
        return (left - size, top - size, right + size, top), (
            left - size,
            bottom,
            right + size,
            bottom + size,
        )
    return (left - 2 * size, top, left, bottom), (right, top, right + 2 * size, bottom)


def window_of(box: Box, *, margin: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]


def grow(mask: np.ndarray, radius_px: float) -> np.ndarray:
    side = 2 * round(radius_px) + 1
    return cv2.dilate(mask.astype(np.uint8), np.ones((side, side), np.uint8)) > 0


def _joined(mask: np.ndarray, radius_px: float) -> np.ndarray:
    """Fill the gaps between marks, where a panel, a ring or a small letter may be left."""
    return ~grow(~grow(mask, radius_px), radius_px)


def _near_edge(word: Box, shape: tuple[int, ...]) -> bool:
    left, top, right, bottom = word
    return min(left / shape[1], top / shape[0], 1 - right / shape[1], 1 - bottom / shape[0]) < _EDGE_ZONE


def _foreign_hues(rgb: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Coloured markers: hues that no mixture of the palette's colours gives."""
    outline = cv2.convexHull(np.vstack([to_ycc(colours)[:, 1:], (128, 128)]).astype(np.int32))
    mixtures = grow(cv2.fillConvexPoly(np.zeros((256, 256), np.uint8), outline, 1), _FOREIGN)
    ycc = to_ycc(rgb)
    return ~mixtures[ycc[..., 2], ycc[..., 1]]


def _other_pictures(rgb: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Broad areas off the palette: a menu, an isotherm, or the photo round a picture-in-picture."""
    block = round(4 * screen_scale(rgb))
    height, width = rgb.shape[:2]
    small = to_ycc(shrink(rgb, max(max(height, width) // block, 1))).astype(np.float32)
    _, distances = nearest_colours(small.reshape(-1, 3), to_ycc(colours[::3]).astype(np.float32))
    off = distances.reshape(small.shape[:2]) > _FOREIGN + 5
    hue_range = cv2.morphologyEx(small[..., 1:].copy(), cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)
    cores = ~grow(~off, 1) & (hue_range < 10)  # A blend of colours across an edge is not so even.
    areas = _joined(grow(cores, 2), 4) if cores.sum() >= 3 else np.zeros_like(cores)
    return cv2.resize(areas.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST) > 0


def _ruled_lines(brightness: np.ndarray) -> np.ndarray:
    """Exactly level lines, light or dark, that are thinner and sharper than a thermal lens can draw."""
    scale = screen_scale(brightness)
    across = np.ones((round(2 * scale + 1) | 1, 1), np.uint8)
    along = np.ones((1, round(_LINE_LENGTH_PX * scale) | 1), np.uint8)
    even = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, along) < _LINE_CONTRAST
    lines = np.zeros(brightness.shape, bool)
    for picture in (brightness, 255 - brightness):
        ridge = cv2.erode(cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, across), along)
        rise = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 1), np.uint8))
        sharp = cv2.dilate(rise, across) > 0.6 * cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, across)
        lines |= cv2.dilate(((ridge > _LINE_CONTRAST) & even & sharp).view(np.uint8), along) > 0
    return lines


def _crosshair(level: np.ndarray, upright: np.ndarray) -> np.ndarray:
    """The four short arms round the picture's centre, if they are all there."""
    scale = screen_scale(level)
    y, x = level.shape[0] // 2, level.shape[1] // 2
    slack, reach = round(3 * scale), round(32 * scale)
    mask = np.zeros_like(level)
    if min(x, y) <= reach:
        return mask
    row = level[y - slack : y + slack, x - reach : x + reach].any(axis=0)
    column = upright[y - reach : y + reach, x - slack : x + slack].any(axis=1)
    arms = row[:reach][::-1], row[reach:], column[:reach][::-1], column[reach:]
    lengths = [np.flatnonzero(arm).max(initial=0) for arm in arms]
    if min(lengths) > slack and np.ptp(lengths) <= 2 * slack:
        length = int(max(lengths)) + slack
        mask[window_of((x - length, y, x + length, y), margin=2 * slack)] = True
        mask[window_of((x, y - length, x, y + length), margin=2 * slack)] = True
        mask[window_of((x, y, x, y), margin=length // 2)] = True
    return mask


def _scene_moves(greys: Sequence[np.ndarray], ignore: np.ndarray) -> bool:
    """Whether the scene's coarser detail differs between frames. A change of gain alone does not count."""
    if ignore.all() or len(greys) < 3:
        return False
    details = np.array([(cv2.blur(g, (3, 3)).astype(np.float32) - cv2.blur(g, (15, 15))) for g in greys])
    details = details[:, ~grow(ignore, 8)]
    return bool((details.mean(axis=0) ** 2).sum() < 0.6 * (details**2).mean(axis=0).sum())
