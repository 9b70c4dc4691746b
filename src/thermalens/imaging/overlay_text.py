"""Finding the words and numbers on a screen picture, and the panels behind them."""

import cv2
import numpy as np

from thermalens.imaging.overlay_bar import Box
from thermalens.imaging.palette_levels import screen_scale

_STROKE_PX = 7  # Letters, even a logo's, are drawn with thinner strokes.
_INK_CONTRAST = 70
_MIN_HEIGHT_PX, _MAX_HEIGHT_PX = 5, 30
_PANEL_STEP = 5  # The least fall in brightness at the edge of a see-through panel.


def find_words(rgb: np.ndarray, *, dark: bool = True) -> list[Box]:
    """Rows of white letters, and of black ones if `dark`.

    A row of hot bolts or cold cells is no word: letters are thin, bent, sharp and of one height.
    """
    red, green, blue = cv2.split(rgb)
    whiteness, blackness = cv2.min(cv2.min(red, green), blue), 255 - cv2.max(cv2.max(red, green), blue)
    return _words_in(whiteness, least=130) + (_words_in(blackness, least=195) if dark else [])


def _words_in(inkiness: np.ndarray, *, least: int) -> list[Box]:
    scale = screen_scale(inkiness)
    stroke = np.ones((round(_STROKE_PX * scale) | 1,) * 2, np.uint8)
    contrast = cv2.morphologyEx(inkiness, cv2.MORPH_TOPHAT, stroke)
    peak = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    ink = (contrast > peak // 2) & (peak > _INK_CONTRAST) & (cv2.dilate(inkiness, np.ones((3, 3))) > least)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    _, _, widths, heights, _ = stats.T
    sized = (heights >= _MIN_HEIGHT_PX * scale**0.5) & (heights <= _MAX_HEIGHT_PX * scale)
    marks = np.flatnonzero((sized & (widths <= 6 * heights))[1:]) + 1
    words = []
    for row in _rows(stats[marks]):
        left, top, width, height, _ = stats[marks[row]].T
        letters = sum(_letters_in(labels, contrast, mark, stats[mark]) for mark in marks[row])
        if letters >= 2 and letters >= len(row) / 2:
            words.append(
                (int(left.min()), int(top.min()), int((left + width).max()), int((top + height).max()))
            )
    return words


def _rows(stats: np.ndarray) -> list[list[int]]:
    """Chain marks that stand side by side on one base line, at about one height."""
    lefts, tops, widths, heights, _ = stats.T
    rights, bottoms = lefts + widths, tops + heights
    free = np.ones(len(stats), bool)
    rows = []
    for first in np.argsort(lefts):
        row, candidates = [], [first] if free[first] else []
        while len(candidates):
            last = min(candidates, key=lefts.__getitem__)
            row.append(last)
            free[last] = False
            height = heights[first]
            level = (np.abs(bottoms - bottoms[first]) <= 1 + height // 16) & (
                np.abs(heights - height) <= 1 + 0.25 * height
            )
            gaps = lefts - rights[last]
            candidates = list(np.flatnonzero(free & level & (gaps >= -1) & (gaps <= height)))
        if row and rights[row[-1]] - lefts[first] >= 0.9 * heights[first]:
            rows.append(row)
    return rows


def _letters_in(labels: np.ndarray, contrast: np.ndarray, mark: int, stats: np.ndarray) -> int:
    """How many letters a mark counts for: none if it is a blob, a stick or blurred; two if they touch."""
    left, top, width, height, area = stats
    window = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
    shape = (labels[window] == mark).view(np.uint8)
    hull = cv2.fillConvexPoly(np.zeros_like(shape), cv2.convexHull(cv2.findNonZero(shape)), 1)
    filled = hull.sum()
    if width < 0.35 * height or area > 0.85 * filled or filled < 0.6 * width * height:
        return 0
    ink = contrast[window]
    rise = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    rim = shape > cv2.erode(shape, np.ones((3, 3), np.uint8))
    strength = np.percentile(ink[shape > 0], 75)
    if strength < _INK_CONTRAST or np.median(rise[rim]) < 0.62 * strength:
        return 0
    return 2 if width > 1.8 * height and filled > 0.8 * width * height else 1


def label_around(word: Box, brightness: np.ndarray) -> Box:
    """A word's box, grown over its sign and unit, and to the edges of any darker panel that it is on."""
    left, top, right, bottom = word
    rows, columns = brightness.shape
    size = bottom - top
    band = brightness[top:bottom].astype(np.int16)
    left -= _to_panel_edge(band[:, :left][:, ::-1], least=size, most=4 * size)
    right += _to_panel_edge(band[:, right:], least=round(1.3 * size), most=4 * size)
    band = brightness[:, word[0] : word[2]].T.astype(np.int16)
    top -= _to_panel_edge(band[:, :top][:, ::-1], least=size // 3 + 2, most=2 * size)
    bottom += _to_panel_edge(band[:, bottom:], least=size // 3 + 2, most=2 * size)
    return max(left, 0), max(top, 0), min(right, columns), min(bottom, rows)


def _to_panel_edge(outwards: np.ndarray, *, least: int, most: int) -> int:
    """How far to go along the rows of `outwards` to pass a straight step from dark to light."""
    ahead = outwards[:, : most + 4]
    if ahead.shape[1] <= max(least + 4, most // 2):
        return ahead.shape[1]  # A sliver between a label and the picture's edge is of no use.
    steps = np.minimum(ahead[:, 2:-2], ahead[:, 4:]) - ahead[:, :-4]
    sharp = ahead[:, 2:-2] - ahead[:, :-4] > 0.6 * (ahead[:, 4:] - ahead[:, :-4])
    straight = np.flatnonzero(((steps > _PANEL_STEP) & sharp).mean(axis=0) >= 0.8)
    return max(least, int(straight[-1]) + 4) if len(straight) else least
