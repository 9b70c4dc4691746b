import cv2
import numpy as np

from thermalens.imaging.wet_areas import label_wet_areas, without_backdrop, without_rectangles


def test_stray_cells_join_their_area_and_far_ones_do_not():
    probability = np.zeros((100, 160), np.float32)
    probability[10:20, 10:20] = probability[50:80, 50:80] = probability[60:64, 85:89] = 0.9
    labels = label_wet_areas(probability)
    assert (labels[60, 60], labels[61, 86], labels[15, 15], labels.max()) == (1, 1, 2, 2)
    assert cv2.connectedComponents((labels == 1).view(np.uint8))[0] == 2
    assert (labels == 1).sum() == 30 * 30 + 4 * 4 + 5


def test_specks_and_doubts_need_more_sensitivity():
    probability = np.zeros((100, 160), np.float32)
    probability[10:14, 10:14], probability[50:80, 50:80] = 0.99, 0.6
    assert label_wet_areas(probability).max() == 0
    assert label_wet_areas(probability, sensitivity=2).max() == 2


def test_a_turned_rectangle_is_dropped_but_not_an_ellipse_or_what_the_frame_cuts_square():
    labels = np.zeros((120, 200), np.int32)
    cv2.fillPoly(labels, [cv2.boxPoints(((50, 60), (50, 30), 25)).astype(np.int32)], 1)
    cv2.ellipse(labels, (120, 60), (30, 14), 70, 0, 360, 2, cv2.FILLED)
    labels[:30, 170:] = 3
    assert np.array_equal(without_rectangles(labels, np.ones(labels.shape, bool)), (labels - 1).clip(0))


def test_a_corner_of_the_sky_is_no_wet_area_but_water_at_the_frames_edge_is():
    values, labels = np.full((120, 160), 20, np.float32), np.zeros((120, 160), np.int32)
    values[100:], values[95:, :30] = -10, np.nan  # The sky below the panel, and lettering in that corner.
    values[:20, 140:] = 17
    labels[100:, 30:50], labels[:20, 140:] = 1, 2
    assert np.array_equal(without_backdrop(labels, values), labels == 2)
