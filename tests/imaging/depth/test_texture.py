import numpy as np
import pytest
from skimage.filters.rank import entropy

from thermalens.imaging.depth.texture import local_entropy, texture_mask
from thermalens.imaging.parts import fill_holes, label_classes


@pytest.mark.parametrize("shape", [(5, 7), (100, 200)])
def test_entropy_equals_scikit_image(rng, shape):
    grey = rng.normal(120, 9, shape).astype(np.uint8)
    reference = entropy(np.pad(grey, 4, "symmetric"), np.ones((9, 9), bool))[4:-4, 4:-4]
    assert np.allclose(local_entropy(grey), reference, atol=1e-4)


def test_a_rough_ring_is_found_and_filled_and_a_speck_is_not(rng):
    distance = np.hypot(*np.mgrid[-60:60, -60:100])
    rough = (distance > 15) & (distance < 35)
    rough[50:60, 130:140] = True
    grey = np.where(rough, rng.integers(0, 256, rough.shape), 128).astype(np.uint8)
    mask = texture_mask(np.dstack([grey] * 3))
    assert mask[distance < 33].all()
    assert not mask[distance > 38].any()


def test_a_blank_photo_has_no_texture():
    assert not texture_mask(np.full((40, 40, 3), 90, np.uint8)).any()


def test_touching_classes_are_separate_parts():
    assert label_classes(np.array([[2, 2, 5, 5, 0, 2, 0, 2, 2]]), min_area_px=2).tolist() == [
        [1, 1, 3, 3, 0, 0, 0, 2, 2]
    ]


def test_a_bay_is_no_hole():
    cup = np.array([[1, 0, 1], [1, 0, 1], [1, 1, 1]], bool)
    assert np.array_equal(fill_holes(cup), cup)
