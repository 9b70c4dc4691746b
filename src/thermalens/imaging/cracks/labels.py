"""From each pixel's probability of being a crack to one label for each crack."""

import cv2
import numpy as np
import scipy  # Its parts load on first use.

from thermalens.imaging.cracks.profiles import measure_profile
from thermalens.imaging.cracks.skeleton import centre_line, measure_crack
from thermalens.imaging.geometry import Window
from thermalens.imaging.parts import parts_touching, regions

# Lengths are for a picture of this long side. They grow with the root of a larger one's, which shows
# both more ground and finer detail.
REFERENCE_SIDE_PX = 640
MIN_LENGTH_PX = 40
MAX_GAP_PX = 24
SMALL_GAP_PX = 5  # Bridged whichever way the end points.
HEADING_PX = 10  # How much of a crack's end shows where it is heading.
MIN_AHEAD = 0.6  # The cosine of the sharpest turn that a bridge may take.
MIN_ELONGATION = 4  # Length over width. Holes and stains are rounder.
FAINT, SURE = 0.2, 0.9  # A crack is followed down to the first probability, if most of it has the second.
SURE_SHARE = 0.55
JOINT_WANDER_PX = 0.65  # The pixel grid alone moves a straight line's skeleton by 0.3 px.
JOINT_WANDER_WIDTHS, JOINT_WANDER_LENGTHS = 0.22, 0.004
MAX_STEP = 0.7  # Of the line's depth. Sides that differ by more are two things, and the line their edge.
MIN_LIP_CONTRAST = 12  # Grey levels. A fainter crack's lips cannot be placed from the photo.

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def label_cracks(
    probability: np.ndarray,
    grey: np.ndarray | None = None,
    *,
    roi: np.ndarray | None = None,
    sensitivity: float = 1.0,
) -> np.ndarray:
    """int32 labels, each one 8-connected crack, the longest first.

    Gaps are bridged, and specks and straight joints dropped. With the uint8 `grey` photo, so are the edges
    of things, and outlines are drawn in to where a crack is half as dark as its middle.
    A higher `sensitivity` lets fainter and shorter cracks in.
    """
    faint, likely, sure = (probability >= _at_odds(level, sensitivity**-2) for level in (FAINT, 0.5, SURE))
    inside = np.ones_like(faint) if roi is None else roi
    scale = max(np.sqrt(max(probability.shape) / REFERENCE_SIDE_PX), 0.6)
    lines = _bridged_lines(parts_touching(faint & inside, likely), MAX_GAP_PX * scale)
    body = parts_touching((_tightened(likely, grey) if grey is not None else likely) | lines, lines)
    body = cv2.morphologyEx(body.view(np.uint8), cv2.MORPH_CLOSE, _NEIGHBOURS) & inside
    count, parts = cv2.connectedComponents(body)

    lengths, min_length_px = np.zeros(count), MIN_LENGTH_PX * scale / sensitivity
    for part, (box, mask) in enumerate(regions(parts), 1):
        if sure[box][mask].mean() >= SURE_SHARE / sensitivity and not _grazes(box, body, min_length_px):
            lengths[part] = _length_if_crack(mask, box, grey, min_length_px)
    numbers = np.zeros(count, np.int32)
    kept = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    numbers[kept] = np.arange(1, len(kept) + 1)
    return numbers[parts]


def too_faint_to_measure(labels: np.ndarray, photo: np.ndarray) -> list[bool]:
    """For each label, whether the RGB photo hardly shows it, so that its outline only bounds its width."""
    verdicts = []
    for label, ((rows, columns), _) in enumerate(regions(labels), 1):
        box = np.s_[max(rows.start - 3, 0) : rows.stop + 3, max(columns.start - 3, 0) : columns.stop + 3]
        grey, crack = photo[box][..., 1], (labels[box] == label).view(np.uint8)
        beside = cv2.dilate(crack, _NEIGHBOURS, iterations=3) - crack
        verdicts.append(cv2.mean(grey, beside)[0] - cv2.mean(grey, crack)[0] < MIN_LIP_CONTRAST / 2)
    return verdicts


def _at_odds(probability: float, factor: float) -> float:
    return factor * probability / (factor * probability + 1 - probability)


def _bridged_lines(mask: np.ndarray, max_gap_px: float) -> np.ndarray:
    """The skeleton, with a line from each free end to the nearest other piece ahead of it."""
    points, is_end = centre_line(mask)
    lines = np.zeros(mask.shape, np.uint8)
    lines[points[:, 1], points[:, 0]] = 1
    pieces = cv2.connectedComponents(lines)[1][points[:, 1], points[:, 0]]
    sizes, tree = np.bincount(pieces), scipy.spatial.KDTree(points)
    for end in np.flatnonzero(is_end):
        near = np.array(tree.query_ball_point(points[end], max_gap_px))
        steps = points[near] - points[end]
        distances, own = np.hypot(*steps.T), pieces[near] == pieces[end]
        heading = -steps[own & (distances <= HEADING_PX)].mean(axis=0)
        ahead = steps @ heading > MIN_AHEAD * distances * np.hypot(*heading)
        # No bridge is longer than the piece that it starts from, or specks would chain into cracks.
        reachable = ~own & ((ahead & (distances <= sizes[pieces[end]])) | (distances <= SMALL_GAP_PX))
        if reachable.any():
            target = near[reachable][distances[reachable].argmin()]
            cv2.line(lines, points[end].tolist(), points[target].tolist(), 1)
    return lines.view(bool)


def _tightened(mask: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Networks and people draw a crack with its blurred lips, a pixel too wide. Its width is not that."""
    levels = mask.view(np.uint8)
    rim = mask & (cv2.erode(levels, _NEIGHBOURS) == 0)
    beside = cv2.dilate(levels, _NEIGHBOURS) == 0
    weight = cv2.blur(beside * np.uint8(255), (11, 11))[rim] / 255
    ground = cv2.blur(grey * beside, (11, 11))[rim] / np.maximum(weight, 0.01)
    middle = cv2.erode(grey, np.ones((5, 5), np.uint8))[rim]
    drawn = mask.copy()
    drawn[rim] = (grey[rim] < (ground + middle) / 2) | (ground - middle < MIN_LIP_CONTRAST)
    return drawn


def _grazes(box: Window, picture: np.ndarray, reach_px: float) -> bool:
    """Whether a line barely comes in from the picture's border, so that what it belongs to is unseen."""
    return any(
        (span.start == 0 and span.stop < reach_px) or (span.stop == side and span.start > side - reach_px)
        for span, side in zip(box, picture.shape, strict=True)
    )


def _length_if_crack(mask: np.ndarray, box: Window, grey: np.ndarray | None, min_length_px: float) -> float:
    if np.hypot(*mask.shape) < 0.7 * min_length_px:
        return 0.0
    length, width = measure_crack(mask)
    if length < max(min_length_px, MIN_ELONGATION * width):
        return 0.0
    points = centre_line(mask)[0] + (box[1].start, box[0].start)
    # A large photo has long formwork lines, whose skeletons gather more of the ground's grain.
    side_px = REFERENCE_SIDE_PX if grey is None else max(grey.shape)
    grain_px = min(JOINT_WANDER_PX * side_px / REFERENCE_SIDE_PX, JOINT_WANDER_LENGTHS * length)
    if _wander_px(points) < max(JOINT_WANDER_PX, grain_px, JOINT_WANDER_WIDTHS * width):
        return 0.0
    if grey is None:
        return length
    depth, step = measure_profile(grey, points, width)
    return 0.0 if step > MAX_STEP * max(depth, 2 * MIN_LIP_CONTRAST) else length


def _wander_px(points: np.ndarray) -> float:
    """How far a skeleton strays from a line, which a lens may have bowed."""
    points = points - points.mean(axis=0)
    across, along = (points @ np.linalg.eigh(points.T @ points)[1]).T
    bow = np.vander(along, 3)
    return float(np.std(across - bow @ np.linalg.lstsq(bow, across)[0]))
