import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thermalens.imaging.geometry import corners, resizing, shrink, transform, translation, warp

sizes = st.tuples(st.integers(1, 4000), st.integers(1, 4000))


@given(sizes, sizes)
def test_resizing_maps_corners_to_corners(source, target):
    assert np.allclose(transform(resizing(source, target), corners(source)), corners(target))


@given(st.lists(st.floats(-1, 1), min_size=8, max_size=8))
def test_a_homography_and_its_inverse_cancel(wobble):
    homography = np.eye(3) + np.reshape([*wobble, 0], (3, 3)) * [
        [0.3, 0.3, 50],
        [0.3, 0.3, 50],
        [1e-4, 1e-4, 0],
    ]
    points = corners((640, 512))
    assert np.allclose(transform(np.linalg.inv(homography), transform(homography, points)), points)


def test_warping_leaves_nothing_measured_beyond_the_picture():
    warped = warp(np.full((4, 4), 20, np.float32), translation(2, 0), (6, 4))
    assert np.isnan(warped[:, :2]).all()
    assert (warped[:, 2:] == 20).all()


def test_shrinking_never_enlarges():
    assert shrink(np.zeros((30, 40), np.uint8), 100).shape == (30, 40)
    assert shrink(np.zeros((30, 40), np.uint8), 20).shape == (15, 20)
