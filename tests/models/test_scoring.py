import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import directed_hausdorff
from skimage.metrics import structural_similarity
from sklearn import metrics

from thermalens.errors import UsageError
from thermalens.models import scoring


@pytest.fixture
def labels(rng):
    """A truth of three blobby classes, and a prediction that is partly right."""
    fields = ndimage.gaussian_filter(rng.normal(size=(2, 3, 40, 56)), (0, 0, 3, 3))
    return fields[0].argmax(0), (fields[0] + 0.6 * fields[1]).argmax(0)


def test_pixel_scores_agree_with_scikit_learn(labels):
    counts = scoring.confusion(*labels, 3)
    truth, predicted = (each.ravel() for each in labels)
    assert scoring.mean_pixel_accuracy(counts) == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    assert scoring.mean_iou(counts) == pytest.approx(metrics.jaccard_score(truth, predicted, average="macro"))
    assert scoring.kappa(counts) == pytest.approx(metrics.cohen_kappa_score(truth, predicted))
    references = {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "f1": metrics.f1_score,
        "iou": metrics.jaccard_score,
        "kappa": metrics.cohen_kappa_score,
    }
    expected = {name: score(truth == 2, predicted == 2) for name, score in references.items()}
    assert vars(scoring.pixel_scores(counts, 2)) == pytest.approx(expected)


def test_hausdorff_distance_agrees_with_scipy(labels):
    masks = [each == 1 for each in labels]
    one, other = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) for mask in masks)
    expected = max(directed_hausdorff(one, other)[0], directed_hausdorff(other, one)[0])
    assert scoring.hausdorff_px(*masks) == pytest.approx(expected, rel=1e-5)


def test_ssim_agrees_with_scikit_image(labels):
    masks = [each == 1 for each in labels]
    expected = structural_similarity(*(mask.astype(float) for mask in masks), data_range=1)
    assert scoring.ssim(*masks) == pytest.approx(expected)


def test_empty_masks_have_defined_scores():
    empty, full = np.zeros((3, 4), bool), np.ones((3, 4), bool)
    assert set(vars(scoring.pixel_scores(scoring.confusion(empty, empty))).values()) == {1.0}
    assert set(vars(scoring.pixel_scores(scoring.confusion(full, empty))).values()) == {0.0}
    assert (scoring.hausdorff_px(empty, empty), scoring.hausdorff_px(empty, full)) == (0, 5)
    assert scoring.ssim(empty, empty) == pytest.approx(1)
    assert scoring.count_defects(empty, empty) == (0, 0, 0)


def test_absent_classes_and_ignored_pixels_do_not_count():
    truth, predicted = np.array([[0, 1, 1, 255]]), np.array([[0, 1, 0, 2]])
    assert scoring.defect_iou(scoring.confusion(truth, predicted, 5)) == 0.5


def test_defects_are_found_missed_or_false():
    truth, predicted = np.zeros((2, 40, 40), bool)
    truth[2:8, 2:8] = truth[20:24, 20:24] = predicted[3:9, 3:9] = predicted[30:33, 5:8] = True
    assert scoring.count_defects(truth, predicted) == (1, 1, 1)
    assert scoring.count_defects(truth, np.ones_like(truth)) == (2, 0, 1)


def test_labels_of_two_sizes_are_refused():
    with pytest.raises(UsageError, match=r"\(2, 3\) and \(3, 2\)"):
        scoring.confusion(np.zeros((2, 3), int), np.zeros((3, 2), int))
