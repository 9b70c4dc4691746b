import numpy as np

from thermalens import find_anomalies
from thermalens.imaging.anomalies.markings import painted_lines, without_markings


def test_a_delamination_under_a_lane_line_stays_whole(rng):
    y, x = np.mgrid[:200, :240]
    planted, line, stain = np.hypot(x - 125, y - 100) < 32, abs(x - 120) < 4, np.hypot(x - 40, y - 40) < 8
    values = (30 + 2 * planted - 1.8 * line + rng.normal(0, 0.05, x.shape)).astype(np.float32)
    photo = np.where((line | stain)[..., None], 225, rng.normal(105, 5, (*x.shape, 3))).astype(np.uint8)
    assert painted_lines(photo)[line].all()
    assert not painted_lines(photo)[stain].any()
    labels = find_anomalies(without_markings(values, photo, np.ones(x.shape, bool)), "both")
    assert labels.max() == 1
    assert np.count_nonzero((labels == 1) != planted) < 0.05 * planted.sum()
