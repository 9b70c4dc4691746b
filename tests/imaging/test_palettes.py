import numpy as np
import pytest

from thermalens.errors import UsageError
from thermalens.imaging.palettes import NO_VALUE_RGB, PALETTES, colourise, display_range
from thermalens.imaging.screens.inverting import invert_palette, read_levels

CYCLIC = {"hsv", "twilight", "twilight-shifted"}


def test_colourise_clips_to_the_ends_and_paints_gaps_grey():
    rgb = colourise(np.array([[-np.inf, 5, 10, 99, np.nan]]), 5, 10)
    cold, warm = PALETTES["iron"][[0, -1]]
    assert np.array_equal(rgb[0], [cold, cold, warm, warm, NO_VALUE_RGB])


def test_an_unknown_palette_is_refused_with_the_choices():
    with pytest.raises(UsageError, match="rainbow-hc"):
        colourise(np.zeros((2, 2)), 0, 1, "lava")


def test_display_range_ignores_a_dead_pixel(rng):
    values = rng.uniform(20, 30, (50, 50))
    values[3, 3] = 900
    assert display_range(values) == pytest.approx((20, 30), abs=0.1)


@pytest.mark.parametrize("value", [np.nan, 7.0])
def test_display_range_is_never_empty(value):
    low, high = display_range(np.full((4, 4), value))
    assert low < high


@pytest.mark.parametrize("name", sorted(PALETTES.keys() - CYCLIC))
def test_every_palette_inverts(name):
    levels = np.tile(np.arange(256.0), (8, 1))
    errors = np.abs(read_levels(colourise(levels, 0, 255, name), invert_palette(PALETTES[name])) - levels)
    assert errors.mean() < 1
    assert errors.max() < 8
