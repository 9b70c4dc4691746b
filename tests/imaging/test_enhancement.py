import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from thermalens.errors import UsageError
from thermalens.imaging.enhancement import clahe, plateau_equalise


@given(arrays(np.float32, (6, 7), elements=st.floats(-300, 4000, width=32)))
def test_warmer_is_never_darker(values):
    grey = plateau_equalise(values).ravel()[np.argsort(values, axis=None)]
    assert (np.diff(grey.astype(int)) >= 0).all()


def test_neither_a_large_background_nor_a_hot_spot_takes_all_the_levels(rng):
    values = rng.normal(20, 0.02, (100, 100))
    values[:10], values[-1] = np.linspace(21, 25, 1000).reshape(10, 100), 60
    grey = plateau_equalise(values)
    assert (
        np.ptp(grey[:10]) > 128
    )  # A linear scale gives the object 25 levels, and so does plain equalisation.
    assert np.ptp(grey[10:-1]) < 25


def test_gaps_and_even_pictures_are_mid_grey_and_one_hot_pixel_shows():
    values = np.full((60, 60), 20.0)
    assert (plateau_equalise(values) == 128).all()
    assert (plateau_equalise(values * np.nan) == 128).all()
    values[0, :2] = np.nan, 30
    assert plateau_equalise(values)[0, :3].tolist() == [128, 255, 0]


def test_clahe_raises_faint_contrast_and_keeps_the_hue(rng):
    photo = (rng.normal(0, 4, (128, 128, 1)) + np.array([130, 100, 70])).astype(np.uint8)
    enhanced = clahe(photo)
    assert enhanced[..., 1].std() > 2 * photo[..., 1].std()
    assert (np.diff(enhanced.mean(axis=(0, 1))) < -20).all()
    assert clahe(photo[..., 0]).shape == (128, 128)
    with pytest.raises(UsageError, match="uint8"):
        clahe(photo / 255)
