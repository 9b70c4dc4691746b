import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from thermalens.imaging.outlines import extent, fill, from_polygon, pixel_side, to_polygon, trace
from thermalens.imaging.parts import regions


@given(arrays(bool, (7, 8)))
def test_small_masks_survive_tracing_and_filling(mask):
    assert np.array_equal(fill(trace(mask), (8, 7)), mask)


@given(st.floats(4, 60), st.floats(0, 0.6))
def test_an_outline_encloses_the_area_of_its_mask(radius, hole):
    distance = np.hypot(*np.mgrid[-64:64, -64:64])
    mask = (distance < radius) & (distance >= hole * radius)
    (outline,) = trace(mask)
    assert to_polygon(outline).area == pytest.approx(mask.sum(), rel=0.07)


def test_pixel_centres_are_at_integers():
    (outline,) = trace(np.ones((2, 3), bool), origin=(10, 20))
    assert to_polygon(outline).bounds == (9.5, 19.5, 12.5, 21.5)


def test_a_hairline_keeps_its_area():
    (outline,) = trace(np.eye(200, dtype=bool))
    assert to_polygon(outline).area == pytest.approx(200, rel=0.6)


def test_regions_come_in_the_order_of_their_labels():
    labels = np.zeros((9, 9), int)
    labels[6:8, 1:4], labels[0, 5] = 1, 2
    assert [box for box, _ in regions(labels)] == [np.s_[6:8, 1:4], np.s_[0:1, 5:6]]
    assert list(regions(0 * labels)) == []


@given(st.floats(0, 180))
def test_the_extent_of_a_rectangle_does_not_depend_on_its_angle(angle):
    assert extent(shapely.affinity.rotate(shapely.box(0, 0, 8, 3), angle)) == pytest.approx((8, 3))


def test_an_outline_that_crosses_itself_gives_its_two_parts():
    bow = to_polygon([[(0, 0), (4, 4), (4, 0), (0, 4)]])
    assert [to_polygon(part).area for part in from_polygon(bow)] == [4, 4]


def test_pixel_side_is_the_scale_of_the_map():
    assert pixel_side(np.diag([0.02, 0.02, 1]), (640, 512)) == pytest.approx(0.02)
