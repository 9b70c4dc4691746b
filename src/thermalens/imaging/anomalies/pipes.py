"""Anomalies on pipes: each place is compared with the same pipe beside it, not with the ground."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from thermalens.capture import Polarity, Unit
from thermalens.errors import choose
from thermalens.imaging.anomalies.claims import Claims
from thermalens.imaging.anomalies.detection import SIGNS, search
from thermalens.imaging.anomalies.frame import Anomaly, Frame, importance, prepare, to_labels
from thermalens.imaging.anomalies.lines import along_lines, line_directions
from thermalens.imaging.anomalies.pyramid import build_pyramid
from thermalens.imaging.checks import usable_pixels
from thermalens.imaging.noise import quantile
from thermalens.imaging.parts import is_closed, label_parts, regions, rim_of

BARE_RISE_K = 35.0  # Above the ground. Sound insulation keeps a jacket within about 10 K of the air.
BARE_EDGE_K = 25.0
# Of a run's length. If it leaves the picture at places further apart, it passes through.
MAX_EXIT_SHARE = 0.3
MIN_BARE_PX = 40
BRANCH_PX = 7  # Twigs and straps of up to this width do not cut a bare stretch in two.
POST_ASPECT, SLIVER_ASPECT = 1.3, 6.0
SLIVER_REACH_PX = 10
FADING_PX = 8
GROUND_WEIGHT = 0.25  # A warm patch of ground may be a leak, but the pipes come first.
MIN_INSIDE_SHARE = 0.5
CORNER_PX = 60
EQUAL_SHARE = 0.025  # Of a region's rim. A pipe that joins it takes more.


def find_pipe_anomalies(
    values: np.ndarray,
    polarity: Polarity = "warm",
    roi: np.ndarray | None = None,
    unit: Unit = "celsius",
    *,
    sensitivity: float = 1.0,
    min_contrast_k: float = 0.5,
) -> np.ndarray:
    """Like `find_anomalies`, but whatever runs on evenly along a pipe is sound, however warm it is."""
    signs = choose("polarity", polarity, SIGNS)
    framed = partial(prepare, values, unit=unit, sensitivity=sensitivity, min_contrast_k=min_contrast_k)
    labels, searched = _search_pipes(framed(roi), signs), usable_pixels(values, roi)[1]
    if np.array_equal(searched, usable_pixels(values)[1]):
        return labels
    # A band right round a pipe has no outline in a roi of the pipe alone. The whole picture shows it.
    for window, mask in regions(_search_pipes(framed(None), signs)):
        inside = label_parts(mask & searched[window])
        if inside.max() == 1 and not labels[window][mask].any() and inside[mask].mean() > MIN_INSIDE_SHARE:
            labels[window][inside > 0] = labels.max() + 1
    return labels


def _search_pipes(frame: Frame, signs: tuple[int, ...]) -> np.ndarray:
    found = search(frame, signs)
    directions = line_directions(frame.values, frame.levels[0].valid) if frame.levels else []
    if not directions:
        return to_labels(frame, found)
    # What is already known to be unusual must not count towards the usual level of its pipe.
    found = [anomaly for anomaly in found if not _leaves(frame, anomaly)]
    usual = along_lines(frame.values, frame.valid & ~_covered(frame, found), directions)
    departure = _departure(frame.values, usual)
    levels = build_pyramid(departure, frame.levels[0].valid, least_spread=frame.least_spread)
    along = search(replace(frame, values=departure, levels=levels), signs)
    along = [anomaly for anomaly in along if not _is_structure(frame, anomaly, usual)]
    confirmed = [one for one in found if one.sign * departure[one.window][one.mask].mean() > one.contrast / 3]
    candidates = [
        replace(one, importance=GROUND_WEIGHT * one.importance) if _is_on_ground(frame, one, usual) else one
        for one in along + confirmed
        if not _is_line(frame, one, usual, directions[0])
    ]
    bare = _bare_stretches(frame) if frame.in_degrees and 1 in signs else []
    return to_labels(frame, bare + _distinct(frame, candidates, _covered(frame, bare)))


def _departure(values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    # No side of a pipe is quite straight, so forgive what a third of a pixel of it would explain.
    slack = cv2.morphologyEx(usual, cv2.MORPH_GRADIENT, None) / 6
    slack = np.maximum(slack - 2 * quantile(slack.ravel()[::7], 0.5), 0)
    return values - np.clip(values, usual - slack, usual + slack)


def _distinct(frame: Frame, candidates: list[Anomaly], taken: np.ndarray) -> list[Anomaly]:
    """Those that are neither a second outline of an earlier one nor on `taken` pixels."""
    claims = {sign: Claims(frame.values.shape) for sign in (1, -1)}
    for anomaly in candidates:
        if not taken[anomaly.window][anomaly.mask].any() and claims[anomaly.sign].is_new(anomaly):
            claims[anomaly.sign].add(anomaly)
    return claims[1].anomalies + claims[-1].anomalies


def _covered(frame: Frame, anomalies: list[Anomaly]) -> np.ndarray:
    covered = np.zeros(frame.values.shape, bool)
    for anomaly in anomalies:
        window, distance = anomaly.distances(anomaly.skirt_px, covered.shape)
        covered[window] |= distance <= anomaly.skirt_px
    return covered


def _leaves(frame: Frame, anomaly: Anomaly) -> bool:
    """Whether a region reaches the end of the picture, or fades out just before it."""
    window, distance = anomaly.distances(FADING_PX + 2, frame.values.shape)
    return not is_closed(rim_of(distance <= FADING_PX), frame.levels[0].valid[window]).all()


def _is_line(frame: Frame, anomaly: Anomaly, usual: np.ndarray, direction_deg: float) -> bool:
    """Whether a region is a sliver along a side that is not quite straight, or a post behind the pipe."""
    rows, columns = np.nonzero(anomaly.mask)
    turned = (columns + 1j * rows) * np.exp(-1j * np.radians(direction_deg))
    along_px, across_px = turned.real.std() + 0.3, turned.imag.std() + 0.3
    if across_px > POST_ASPECT * along_px and _leaves(frame, anomaly):
        return True
    if across_px > 2 * along_px and _is_on_ground(frame, anomaly, usual):
        return _goes_on(frame, anomaly, tolerance=0.65)
    window, distance = anomaly.distances(SLIVER_REACH_PX, usual.shape)
    if along_px > SLIVER_ASPECT * across_px and anomaly.contrast < 0.3 * np.ptp(usual[window]):
        return True
    steps = cv2.morphologyEx(usual[window], cv2.MORPH_GRADIENT, None)
    return anomaly.contrast < quantile(steps[distance == 0], 0.4)


def _is_structure(frame: Frame, anomaly: Anomaly, usual: np.ndarray) -> bool:
    """Whether a region is a short leg or an elbow: unlike the ground, but like the pipe that it joins."""
    # Where a straight line cuts the corner of a bend, a speck of pipe or of ground is left over.
    may_be = anomaly.area_px < CORNER_PX or _is_on_ground(frame, anomaly, usual)
    return may_be and _goes_on(frame, anomaly, tolerance=0.3)


def _goes_on(frame: Frame, anomaly: Anomaly, *, tolerance: float) -> bool:
    """Whether something beyond a region's skirt has its value, to within a share of its contrast."""
    reach_px = anomaly.skirt_px + 5
    window, distance = anomaly.distances(reach_px, frame.values.shape)
    values = anomaly.sign * frame.levels[0].values[window]
    rim = values[(distance > anomaly.skirt_px) & (distance <= reach_px) & frame.valid[window]]
    alike = np.abs(rim - quantile(values[distance == 0], 0.7)) < tolerance * anomaly.contrast
    return bool(np.count_nonzero(alike) > EQUAL_SHARE * rim.size)


def _is_on_ground(frame: Frame, anomaly: Anomaly, usual: np.ndarray) -> bool:
    """Whether a region lies on what fills most of the picture. In a close-up, that is the pipe itself."""
    sample = usual[frame.valid][::7]
    off_ground = abs(quantile(usual[anomaly.window][anomaly.mask], 0.5) - quantile(sample, 0.5))
    return off_ground < 0.3 * (quantile(sample, 0.95) - quantile(sample, 0.05))


def _bare_stretches(frame: Frame) -> list[Anomaly]:
    """Runs of any length that are far too hot for a jacket and that end: there the insulation is missing."""
    rise = frame.levels[0].values - quantile(frame.values[frame.valid][::7], 0.5)
    bridging = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (BRANCH_PX, BRANCH_PX))
    hot = cv2.morphologyEx(((rise > BARE_EDGE_K) & frame.valid).view(np.uint8), cv2.MORPH_CLOSE, bridging)
    parts, stretches = cv2.connectedComponents(hot)[1], []
    for label, (window, mask) in enumerate(regions(parts), 1):
        area_px, height_k = np.count_nonzero(mask), quantile(rise[window][mask], 0.8)
        if area_px < MIN_BARE_PX or height_k < BARE_RISE_K:
            continue
        outline = rim_of(parts == label)
        exits = outline[~is_closed(outline, frame.levels[0].valid)]
        if len(exits) == 0 or np.ptp(exits, axis=0).max() < MAX_EXIT_SHARE * max(mask.shape):
            rank = importance(2 * height_k, area_px / rise.size, 1)
            stretches.append(Anomaly(window, mask, 1, height_k, rank, skirt_px=4))
    return stretches
