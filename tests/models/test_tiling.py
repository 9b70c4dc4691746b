import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thermalens.models.tiling import GRID_PX, run_tiled


@given(st.integers(1, 900), st.integers(1, 900))
def test_tiles_are_bounded_and_leave_no_seams(height, width):
    picture = np.random.default_rng(0).random((1, height, width), np.float32)
    sides = []

    def blur(tile):
        sides.extend(tile.shape[1:])
        return cv2.blur(tile[0], (41, 41), borderType=cv2.BORDER_CONSTANT)[None]

    tiled = run_tiled(blur, picture, outputs=1, tile_px=8 * GRID_PX)
    assert max(sides) <= 8 * GRID_PX
    assert np.abs(tiled - blur(picture)).max() < 1e-5
