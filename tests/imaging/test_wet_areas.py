import cv2
import numpy as np

from thermalens.imaging.wet_areas import complete, label_wet_areas, without_backdrop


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


def test_a_wide_area_goes_on_to_its_far_end_but_not_along_a_rib_or_into_the_sky():
    coldness = np.zeros((240, 320), np.float32)
    coldness[:, 150:165] = coldness[60:180, 40:280] = 3
    coldness[:60, 200:] = 30
    found = np.zeros(coldness.shape, bool)
    found[60:180, 40:120] = True
    whole = complete(found, coldness)
    assert whole[65:175, 45:275].all()
    assert not whole[:55].any()
    assert np.array_equal(complete(whole, coldness), whole)


def test_a_corner_of_the_sky_is_no_wet_area_but_water_at_the_frames_edge_is():
    values, labels = np.full((120, 160), 20, np.float32), np.zeros((120, 160), np.int32)
    values[100:], values[95:, :30] = -10, np.nan  # The sky below the panel, and lettering in that corner.
    values[:20, 140:] = 17
    labels[100:, 30:50], labels[:20, 140:] = 1, 2
    assert np.array_equal(without_backdrop(labels, values), labels == 2)
