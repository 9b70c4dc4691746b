import cv2
import numpy as np
import pytest

from thermalens.imaging.geometry import corners, transform, translation
from thermalens.imaging.mapping.poses import chain, settle, shared_share

SIZE = (320, 240)
MIDDLE = np.array([[159.5, 119.5]])


def circuit(count=120, tilt=0.0):
    """True poses round a circle of 300 pixels' radius."""
    view = np.array([[1, 0, 0], [0, 1, 0], [tilt, 0, 1]]) @ translation(*-MIDDLE[0])
    return [translation(300 * np.cos(a), 300 * np.sin(a)) @ view for a in np.linspace(0, 2 * np.pi, count)]


def measured(truth, pairs, rng, error_px=0.2):
    frame = corners(SIZE).astype(np.float32)
    return {
        (i, j): np.linalg.inv(truth[i])
        @ truth[j]
        @ cv2.getPerspectiveTransform(frame, frame + rng.normal(0, error_px, (4, 2)).astype(np.float32))
        for i, j in pairs
    }


def radii(poses):
    centres = np.concatenate([transform(pose, MIDDLE) for pose in poses.values()])
    return np.linalg.norm(centres - centres[:-1].mean(axis=0), axis=1), np.linalg.norm(
        centres[0] - centres[-1]
    )


def test_pictures_with_no_link_between_them_lie_on_different_planes():
    planes = chain({(0, 1): translation(5, 0), (3, 4): translation(1, 1), (2, 4): translation(0, 7)})
    assert [list(poses) for poses in planes] == [[0, 1], [2, 3, 4]]
    assert planes[1][3] == pytest.approx(translation(-1, 6))


@pytest.mark.parametrize("tilt", [0, 5e-4])
def test_one_link_back_to_the_start_closes_the_loop_at_its_true_size(rng, tilt):
    truth = circuit(tilt=tilt)
    links = measured(truth, [(i, i + 1) for i in range(119)], rng)
    (poses,) = chain(links)
    assert radii(poses)[1] > 8
    distances, gap = radii(settle(poses, links | measured(truth, [(0, 119)], rng), SIZE))
    assert gap < 1.5
    assert distances == pytest.approx(300, rel=0.03)


def test_a_wrong_link_is_outvoted(rng):
    truth = circuit()
    links = measured(truth, [(i, i + step) for step in (1, 3) for i in range(120 - step)], rng)
    (poses,) = chain(links)
    settled = settle(poses, links | {(40, 44): translation(60, -45)}, SIZE)
    error = np.linalg.inv(settled[40]) @ settled[44] @ np.linalg.inv(truth[44]) @ truth[40]
    assert np.abs(transform(error, MIDDLE) - MIDDLE).max() < 1


def test_shared_share():
    assert shared_share(translation(160, 0), SIZE) == pytest.approx(0.5)
    assert shared_share(translation(0, 500), SIZE) == 0
