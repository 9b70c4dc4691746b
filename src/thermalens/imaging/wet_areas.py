"""From each pixel's probability of being wet to one label for each wet area."""

import cv2
import numpy as np

from thermalens.imaging.parts import distance_from, keep_labels, regions, rim_of, widen

# Lengths are for a picture of this long side or less, and grow with a larger one's.
REFERENCE_SIDE_PX = 320
STRAY_GAP_PX = 8  # Cells this near to an area belong to it.
MIN_AREA_PX = 24
RECTANGULAR = 0.83  # Of its least rectangle, an ellipse fills 0.79, and ragged water less.
LEAST_SHAPED_PX = 120  # Smaller outlines are square for want of pixels.
RING_PX = 6
OPEN_SHARE, BACKDROP_SHARE = 0.3, 0.25  # Of the ring round an area, and of the part of it that is seen.
UNCHANGED = 0.08  # Of the greatest difference between an area and its ring.
SURE_ODDS = 4  # Somewhere in it, an area is this much more likely wet than dry.


def label_wet_areas(probability: np.ndarray, *, sensitivity: float = 1.0) -> np.ndarray:
    """int32 labels, largest first, each one 8-connected part: a stray cell is tied to its area by a thread.

    `sensitivity` multiplies the odds, squared, and divides the least area.
    """
    scale = max(max(probability.shape) / REFERENCE_SIDE_PX, 1)
    wet, sure = (probability > odds / (odds + sensitivity**2) for odds in (1, SURE_ODDS))
    side = 2 * round(STRAY_GAP_PX * scale / 2) + 1
    reach = cv2.dilate(wet.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    areas = [
        (box, mask)
        for box, mask in regions(cv2.connectedComponents(reach)[1] * wet)
        if sure[box][mask].any() and mask.sum() >= MIN_AREA_PX * scale**2 / sensitivity
    ]
    labels = np.zeros(probability.shape, np.int32)
    for label, (box, mask) in enumerate(sorted(areas, key=lambda area: -area[1].sum()), 1):
        labels[box][tie_together(mask)] = label
    return labels


def without_rectangles(labels: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Labels less those that fill their rectangle as a doubler does. One that is cut off may only seem to."""
    inside = cv2.erode(valid.view(np.uint8), None, iterations=2, borderValue=0) > 0
    kept = np.ones(labels.max() + 1, bool)
    for label, (box, mask) in enumerate(regions(labels), 1):
        if mask.sum() >= LEAST_SHAPED_PX and inside[box][mask].all():
            ring = rim_of(mask)
            kept[label] = cv2.contourArea(ring) <= RECTANGULAR * np.prod(cv2.minAreaRect(ring)[1])
    return keep_labels(labels, kept)


def without_backdrop(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Labels less those that are a corner of the sky, walled in by the panel, the frame and its lettering.

    Such an area borders on what is unseen, where `values` is NaN, and on another side goes on unchanged.
    """
    kept = np.ones(labels.max() + 1, bool)
    padded, seen = np.pad(labels, RING_PX), np.pad(values, RING_PX, constant_values=np.nan)
    for label, (box, _) in enumerate(regions(labels), 1):
        window = tuple(slice(side.start, side.stop + 2 * RING_PX) for side in box)
        own = padded[window] == label
        around = widen(own, RING_PX)
        ring, inside = seen[window][around & ~own], seen[window][own]
        measured = ring[np.isfinite(ring)]
        if 0 < measured.size < (1 - OPEN_SHARE) * ring.size:
            offsets = np.abs(measured - np.nanmedian(inside))
            kept[label] = np.mean(offsets < UNCHANGED * offsets.max()) < BACKDROP_SHARE
    return keep_labels(labels, kept)


def tie_together(mask: np.ndarray) -> np.ndarray:
    """A bool mask made one 8-connected part by the shortest lines, each a pixel wide."""
    tied = mask.astype(np.uint8)
    while True:
        count, parts = cv2.connectedComponents(tied)
        if count <= 2:
            return tied > 0
        first = parts == 1
        start = cv2.minMaxLoc(distance_from(first), (parts > 1).view(np.uint8))[2]
        points = np.argwhere(first)[:, ::-1]
        cv2.line(tied, start, points[np.square(points - start).sum(axis=1).argmin()].tolist(), 1)
