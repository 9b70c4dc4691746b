import numpy as np
import pytest

from thermalens.imaging.gaps import fill_gaps
from thermalens.imaging.levels import level_and_contrast


def test_gain_and_offset_change_nothing(rng):
    values = rng.normal(20, 1, (60, 80))
    assert level_and_contrast(values * 37 - 500) == pytest.approx(level_and_contrast(values), abs=1e-3)


def test_a_faint_spot_keeps_its_contrast_under_a_cold_sky(rng):
    values = rng.normal(10, 0.05, (240, 320))
    values[170:190, 150:170] -= 1
    values[:130] -= 50
    level, contrast = level_and_contrast(values)
    assert level[220, 40] - level[180, 160] < 0.1
    assert contrast[170:190, 150:170].mean() < -0.8


@pytest.mark.parametrize("values", [np.ones((1, 1)), np.ones((3, 500)), np.full((9, 9), np.nan)])
def test_a_picture_with_nothing_in_it_is_zero(values):
    assert np.array_equal(level_and_contrast(values), np.zeros((2, *values.shape)))


def test_gaps_take_the_nearest_value():
    assert fill_gaps(np.array([[1, np.nan, np.nan, np.inf, np.nan, 7]])).tolist() == [[1, 1, 1, 7, 7, 7]]
