import json

import numpy as np
import pytest

from thermalens import read
from thermalens.errors import UsageError
from thermalens.imaging.geometry import transform
from thermalens.imaging.mapping.earth import to_metres
from thermalens.imaging.mapping.ground import locate
from thermalens.simulation.drone import simulate_bridge, simulate_road


def test_the_truth_is_where_pixels_and_tags_say(tmp_path):
    simulate_bridge(tmp_path, seed=1, count=3)
    truth = json.loads((tmp_path / "truth.json").read_text())
    assert [frame["part"] for frame in truth["frames"]] == ["deck", "girder", "soffit"]
    for frame in truth["frames"]:
        capture = read(tmp_path / "card/DCIM" / frame["file"])
        defect = next(
            d for d in truth["defects"] if (d["part"], d["kind"]) == (frame["part"], "delamination")
        )
        ring = transform(np.array(frame["thermal"]), np.array(defect["outline_m"]))
        centre, pose = ring.mean(axis=0), capture.metadata.pose
        around = (centre + 1.8 * (ring - centre)).clip(0, (639, 511)).astype(int)
        values = capture.thermal.values
        rise_k = values[int(centre[1]), int(centre[0])] - np.median(values[around[:, 1], around[:, 0]])
        assert rise_k == pytest.approx(defect["contrast_k"], abs=0.6)
        assert (pose.lat is None) == (frame["part"] == "soffit")
        if pose.lat:
            offset = locate(pose, capture.metadata.fov_deg, capture.thermal.size).offset_m(centre)
            planted = to_metres((pose.lat, pose.lon), np.array([[defect["lat"], defect["lon"]]]))[0]
            assert offset[:2] == pytest.approx(planted, abs=0.3)


def test_a_seed_gives_the_same_card_again(tmp_path):
    for name in "ab":
        simulate_road(tmp_path / name, seed=3, count=1)
    first, second = ([path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))] for name in "ab")
    assert (len(first), first) == (3, second)
    with pytest.raises(UsageError):
        simulate_road(tmp_path / "c", count=0)
