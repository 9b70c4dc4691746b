import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermalens.capture import Pose
from thermalens.imaging.geometry import transform
from thermalens.imaging.mapping.earth import to_lat_lon, to_metres
from thermalens.imaging.mapping.ground import locate

SIZE = (201, 101)
FOV_DEG = float(2 * np.degrees(np.arctan(100.5 / 100)))  # A focal length of 100 pixels.
CENTRE = np.array([100, 50])


def offset(pose, right=0, down=0, distance_m=None):
    return locate(pose, FOV_DEG, SIZE, distance_m).offset_m(CENTRE + np.array([right, down]))


@pytest.mark.parametrize(
    ("yaw", "pitch", "roll", "east_south_down"),
    [
        (0, -90, 0, [1, -2, 10]),  # The top of the picture is north.
        (90, -90, 0, [2, 1, 10]),
        (-90, -90, 180, [2, 1, 10]),  # The same view, as some gimbals write it.
        (90, 0, 0, [10, 1, -2]),  # A wall to the east.
        (0, 0, 90, [2, -10, 1]),
        (0, 90, 0, [1, 2, -10]),  # A soffit: the top of the picture is behind.
    ],
)
def test_a_pixel_up_and_to_the_right(yaw, pitch, roll, east_south_down):
    pose = Pose(yaw_deg=yaw, pitch_deg=pitch, roll_deg=roll, range_m=10)
    assert offset(pose, 10, -20) == pytest.approx(east_south_down)


def test_an_oblique_view_stretches_towards_the_horizon_and_stops_short_of_it():
    pose = Pose(height_m=10, yaw_deg=0, pitch_deg=-45)
    assert offset(pose) == pytest.approx([0, -10, 10])
    assert offset(pose, down=-50) == pytest.approx([0, -30, 10])
    assert offset(pose, down=-95) is None
    assert offset(pose, down=-150) is None


@pytest.mark.parametrize(
    ("pose", "distance_m", "basis", "surface"),
    [
        (Pose(height_m=30, pitch_deg=-90, range_m=20), 10, "rangefinder", "ground"),
        (Pose(height_m=30, pitch_deg=-90), 10, "distance", "ground"),
        (Pose(height_m=30, pitch_deg=-90), None, "height", "ground"),
        (Pose(height_m=30, pitch_deg=-30, range_m=8), None, "rangefinder", "wall"),
        (Pose(height_m=30, pitch_deg=-30, range_m=58), None, "rangefinder", "ground"),
        (Pose(), 2, "distance", "facing"),
    ],
)
def test_what_a_placement_rests_on(pose, distance_m, basis, surface):
    placement = locate(pose, FOV_DEG, SIZE, distance_m)
    assert (placement.basis, placement.surface) == (basis, surface)


@pytest.mark.parametrize("pose", [Pose(), Pose(height_m=30, pitch_deg=0), Pose(height_m=-4, pitch_deg=-90)])
def test_height_gives_no_scale_unless_the_camera_looks_down_from_it(pose):
    assert locate(pose, FOV_DEG, SIZE) is None


def test_without_a_heading_there_is_a_size_and_no_place():
    placement = locate(Pose(), FOV_DEG, SIZE, 2)
    assert transform(placement.homography, np.array([[150, 50]]))[0] == pytest.approx([1, 0])
    assert placement.offset_m(CENTRE) is None


def test_uncertainty_grows_without_rtk_and_with_obliquity():
    def uncertainty_m(pitch_deg, rtk):
        placement = locate(Pose(yaw_deg=0, pitch_deg=pitch_deg, range_m=20, rtk=rtk), FOV_DEG, SIZE)
        return placement.uncertainty_m(placement.offset_m(CENTRE))

    assert uncertainty_m(-90, True) < 0.5 < uncertainty_m(-45, True) < 3 < uncertainty_m(-90, False)


@given(st.floats(-180, 360), st.floats(-90, 90), st.floats(-180, 180))
def test_the_range_runs_along_the_axis_and_nothing_is_mirrored(yaw, pitch, roll):
    pose = Pose(yaw_deg=yaw, pitch_deg=pitch, roll_deg=roll, range_m=7)
    assert np.linalg.norm(offset(pose)) == pytest.approx(7)
    assert np.linalg.det(locate(pose, FOV_DEG, SIZE).homography) > 0


def test_metres_and_degrees():
    assert to_lat_lon((0, 0), np.array([[111.319, -110.574]]))[0] == pytest.approx([0.001, 0.001], abs=1e-8)
    points = np.array([[300.0, -40], [0, 0]])
    assert to_metres((-60, 179.999), to_lat_lon((-60, 179.999), points)) == pytest.approx(points, abs=1e-6)
