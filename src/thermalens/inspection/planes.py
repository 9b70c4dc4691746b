"""Laying captures on planes, by chaining each to its neighbour. Where the chain breaks, a new plane starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from thermalens.capture import Role
from thermalens.imaging.registration import register
from thermalens.inspection.cache import Cached, Runner, key
from thermalens.inspection.pictures import load_thermogram, stored_names
from thermalens.inspection.process import Examined
from thermalens.inspection.results import CaptureResult, Matrix, to_matrix


class Link(Cached):
    """From the main picture of one capture to that of another; None if they do not overlap."""

    homography: Matrix | None = None


@dataclass(frozen=True)
class Pair:
    folder: Path
    previous: CaptureResult
    current: CaptureResult


@dataclass(frozen=True)
class Layout:
    """The captures of one plane, each with the homography from its main picture to the plane."""

    to_plane: dict[str, np.ndarray]
    in_metres: bool


def lay_out(examined: Sequence[Examined], runner: Runner) -> list[Layout]:
    """The planes that two or more captures share."""
    captures = [one.capture for one in examined]
    links = {one.capture.id: one.to_previous for one in examined} | _link_stills(captures, runner)
    chains: list[list[tuple[CaptureResult, np.ndarray]]] = []
    for capture in captures:
        if (step := links[capture.id]) is None or not chains:
            chains.append([(capture, np.eye(3))])
        else:
            chains[-1].append((capture, chains[-1][-1][1] @ np.array(step)))
    return [_layout(chain) for chain in chains if len(chain) > 1]


def link(pair: Pair) -> Link:
    previous, current = (
        load_thermogram(pair.folder, pair.previous),
        load_thermogram(pair.folder, pair.current),
    )
    homography = None if previous is None or current is None else register(previous, current)
    return Link(homography=None if homography is None else to_matrix(homography))


def placed(capture: CaptureResult, plane: str, homography: np.ndarray) -> CaptureResult:
    """A capture with its place on a plane, for its photo too where that is aligned."""
    to_plane: dict[Role, Matrix] = {capture.main_image: to_matrix(homography)}
    if capture.homography is not None:
        to_plane["visible"] = to_matrix(homography @ np.linalg.inv(capture.homography))
    return capture.model_copy(update={"plane": plane, "to_plane": to_plane})


def _link_stills(captures: Sequence[CaptureResult], runner: Runner) -> dict[str, Matrix | None]:
    pairs = {
        key("link", stored_names(previous), stored_names(current)): Pair(runner.folder, previous, current)
        for previous, current in pairwise(captures)
        if previous.frame is None and current.frame is None and _one_camera(previous, current)
    }
    links = runner.run("Merging", link, pairs, Link)
    return {
        pair.current.id: found.homography if isinstance(found, Link) else None
        for found, pair in zip(links, pairs.values(), strict=True)
    }


def _one_camera(first: CaptureResult, second: CaptureResult) -> bool:
    return (first.size, first.metadata.camera) == (second.size, second.metadata.camera)


def _layout(chain: list[tuple[CaptureResult, np.ndarray]]) -> Layout:
    """Seen as the middle capture sees it, which spreads the drift over both ends."""
    middle, to_first = chain[len(chain) // 2]
    to_plane = np.linalg.inv(to_first)
    if middle.scale:
        to_plane = np.array(middle.scale.to_metres[middle.main_image]) @ to_plane
    return Layout(
        {capture.id: to_plane @ homography for capture, homography in chain}, middle.scale is not None
    )
