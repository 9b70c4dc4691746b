"""Placing many pictures of one flat surface, given homographies between some pairs of them."""

from collections import defaultdict, deque
from collections.abc import Mapping

import cv2
import numpy as np
import scipy  # Its parts load on first use.

from thermalens.imaging.geometry import Size, corners, transform, translation

# Under (i, j), the homography from the pixels of picture j to those of picture i.
Links = Mapping[tuple[int, int], np.ndarray]
Poses = dict[int, np.ndarray]  # From each picture's pixels to the plane.

ROUNDS = 6
NUDGE = 1e-6
LINK_ERROR_PX = 1.0  # A link that is further off than this counts for ever less.
# The weight of the wish that each picture be square on and at the same scale. It only has to outweigh the
# drift of a long chain: a camera that really tilts or comes nearer says so in every link.
STEADINESS = 0.005

# The eight ways in which a homography can differ from the identity. The first three are rigid.
_MOVES = np.array(
    [
        [[0, 0, 1], [0, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 1], [0, 0, 0]],
        [[0, -1, 0], [1, 0, 0], [0, 0, 0]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 0], [0, 1, 0]],
    ],
    float,
)


def chain(links: Links) -> list[Poses]:
    """Each set of pictures that links connect, as its first one sees it, by the fewest links from there."""
    steps = defaultdict(list)
    for (first, second), homography in links.items():
        steps[first].append((second, homography))
        steps[second].append((first, np.linalg.inv(homography)))
    planes = []
    for start in sorted(steps):
        if start not in steps:
            continue
        poses, queue = {start: np.eye(3)}, deque([start])
        while queue:
            here = queue.popleft()
            for there, homography in steps.pop(here):
                if there not in poses:
                    poses[there] = poses[here] @ homography
                    queue.append(there)
        planes.append(dict(sorted(poses.items())))
    return planes


def settle(poses: Poses, links: Links, size: Size) -> Poses:
    """Move pictures of `size` until all their links agree as well as they can, by least squares.

    The plane ends as the pictures see it on average: square on, with pixels of their usual size.
    """
    unit_px = max(size) / 2
    to_unit = np.diag([1 / unit_px, 1 / unit_px, 1]) @ translation(*(1 - np.array(size)) / 2)
    to_pixels = np.linalg.inv(to_unit)
    number = {picture: index for index, picture in enumerate(poses)}
    own = {pair: homography for pair, homography in links.items() if pair[0] in poses}
    pairs = np.array([[number[first], number[second]] for first, second in own])
    points = np.array([_shared_corners(homography, size) for homography in own.values()]) @ to_unit.T
    targets = _flat(points @ (to_unit @ np.array(list(own.values())) @ to_pixels).mT)
    placed = to_unit @ np.array(list(poses.values())) @ to_pixels
    for _ in range(ROUNDS):
        step = _step(placed, pairs, points, targets, LINK_ERROR_PX / unit_px)
        placed = placed @ (np.eye(3) + np.tensordot(step, _MOVES, 1))
        placed /= placed[:, 2:, 2:]
    return dict(zip(poses, to_pixels @ placed @ to_unit, strict=True))


def shared_share(homography: np.ndarray, size: Size) -> float:
    """The share of a picture that another of the same `size` covers, once mapped onto it."""
    frame = corners(size).astype(np.float32)
    if (frame @ homography[2, :2] + homography[2, 2]).prod() <= 0:
        return 0.0
    area, _ = cv2.intersectConvexConvex(frame, transform(homography, frame).astype(np.float32))
    return area / (size[0] * size[1])


def _shared_corners(homography: np.ndarray, size: Size) -> np.ndarray:
    """Four points (x, y, 1) of a link's second picture, round the part that the first sees too."""
    frame = corners(size)
    shared = transform(np.linalg.inv(homography), frame).clip(frame[0], frame[2])
    return np.column_stack([shared, np.ones(4)])


def _step(
    placed: np.ndarray, pairs: np.ndarray, points: np.ndarray, targets: np.ndarray, error: float
) -> np.ndarray:
    """One Gauss-Newton step, (N, 8). Errors count in the pictures: a shrunken plane gains nothing."""
    between = np.linalg.inv(placed[pairs[:, 0]]) @ placed[pairs[:, 1]]
    reached = points @ between.mT
    misses = (_flat(reached) - targets).reshape(len(pairs), 8)
    weights = (1 + np.mean(misses**2, axis=1, keepdims=True) / error**2) ** -0.5
    by_first = -_flow(reached, np.einsum("mab,lpb->lpma", _MOVES, reached))
    by_second = _flow(reached, np.einsum("lab,mbc,lpc->lpma", between, _MOVES, points, optimize=True))
    count = len(placed)
    slopes = _blocks(weights[..., None] * by_first, pairs[:, 0], count)
    slopes += _blocks(weights[..., None] * by_second, pairs[:, 1], count)
    distortion = _distortion(placed)
    nudged = np.stack([_distortion(placed + NUDGE * placed @ move) for move in _MOVES], axis=-1)
    bends = _blocks(STEADINESS * (nudged - distortion[..., None]) / NUDGE, np.arange(count), count)
    # A trace of stiffness keeps the plane as a whole from wandering.
    stiffness = slopes.T @ slopes + bends.T @ bends + 1e-9 * scipy.sparse.eye_array(8 * count)
    pull = slopes.T @ (weights * misses).ravel() + bends.T @ (STEADINESS * distortion).ravel()
    return -scipy.sparse.linalg.spsolve(stiffness.tocsc(), pull).reshape(-1, 8)


def _blocks(blocks: np.ndarray, pictures: np.ndarray, count: int) -> "scipy.sparse.bsr_array":
    """A matrix with one block in each row of blocks, in the columns of that row's picture."""
    shape = len(blocks) * blocks.shape[1], 8 * count
    return scipy.sparse.bsr_array((blocks, pictures, np.arange(len(blocks) + 1)), shape)


def _flat(points: np.ndarray) -> np.ndarray:
    return points[..., :2] / points[..., 2:]


def _flow(points: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """How (L, 4, 3) points move in the picture under (L, 4, 8, 3) changes, as (L, 8 coordinates, 8 moves)."""
    flow = (changes[..., :2] - _flat(points)[:, :, None] * changes[..., 2:]) / points[:, :, None, 2:]
    return flow.mT.reshape(len(points), 8, 8)


def _distortion(placed: np.ndarray) -> np.ndarray:
    """How much of each move that is not rigid each pose holds, (N, 5)."""
    placed = placed / placed[:, 2:, 2:]
    local = placed[:, :2, :2] - placed[:, :2, 2:] * placed[:, 2:, :2]
    (a, b), (c, d) = local.transpose(1, 2, 0)
    turn = (a + d + 1j * (c - b)) / 2
    shear = (a - d + 1j * (c + b)) / 2 / turn
    return np.column_stack([np.log(np.abs(turn)), shear.real, shear.imag, placed[:, 2, :2]])
