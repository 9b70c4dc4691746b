"""Running a network over a large picture in overlapping tiles that leave no seams."""

import math
from collections.abc import Callable

import numpy as np

TILE_PX = 768  # A 640 × 512 thermogram is one tile, and the paper's full network stays near 1 GB.
OVERLAP_PX = 96
GRID_PX = 32  # Tiles start on the networks' coarsest grid, so that neighbours sample the picture alike.


def run_tiled(
    run: Callable[[np.ndarray], np.ndarray], picture: np.ndarray, *, outputs: int, tile_px: int = TILE_PX
) -> np.ndarray:
    """Blend the results of `run`, which maps (C, h, w) to (outputs, h, w), into float32 (outputs, H, W)."""
    height, width = picture.shape[1:]
    if max(height, width) <= tile_px:
        return run(picture)
    blended = np.zeros((outputs, height, width), np.float32)
    for rows, down in _spans(height, tile_px):
        for columns, across in _spans(width, tile_px):
            blended[:, rows, columns] += run(picture[:, rows, columns]) * np.outer(down, across)
    return blended.clip(0, 1, out=blended)


def _spans(length: int, tile_px: int) -> list[tuple[slice, np.ndarray]]:
    """The tiles along one side, as few and as even as can be, with weights that add up to one."""
    if length <= tile_px:
        return [(slice(0, length), np.ones(length, np.float32))]
    count = math.ceil((length - OVERLAP_PX) / (tile_px - OVERLAP_PX))
    step = GRID_PX * math.ceil((length - OVERLAP_PX) / count / GRID_PX)
    # A network sees least at a tile's edge, so the outer quarter of each overlap counts for nothing.
    rising = np.linspace(-0.5, 1.5, OVERLAP_PX, dtype=np.float32).clip(0, 1)
    spans = []
    for start in range(0, length - OVERLAP_PX, step):
        stop = min(start + step + OVERLAP_PX, length)
        weights = np.ones(stop - start, np.float32)
        if start > 0:
            weights[:OVERLAP_PX] *= rising
        if stop < length:
            weights[-OVERLAP_PX:] *= 1 - rising
        spans.append((slice(start, stop), weights))
    return spans
