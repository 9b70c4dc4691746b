import numpy as np

from thermalens.imaging.palettes import PALETTES
from thermalens.simulation.screen import ScreenStyle, render_screen

RAMP = np.tile(np.linspace(20, 21, 64, dtype=np.float32), (48, 1))


def test_a_locked_span_paints_the_palette_from_end_to_end():
    rgb = render_screen(RAMP, ScreenStyle("rainbow", (20, 21), overlay=False))
    assert np.array_equal(rgb[0, [0, -1]], PALETTES["rainbow"][[0, -1]])


def test_automatic_gain_stretches_no_further_than_the_least_span():
    rgb = render_screen(RAMP, ScreenStyle("white-hot", min_span_k=4, overlay=False))
    assert abs(np.ptp(rgb) - 255 / 4) < 2


def test_equalising_gives_common_temperatures_more_of_the_scale():
    scene = 20 + (RAMP - 20) ** 4 * 10
    linear, equalised = (
        np.median(render_screen(scene, ScreenStyle("white-hot", equalise=share, overlay=False)))
        for share in (0, 1)
    )
    assert linear < 30 < 100 < equalised
