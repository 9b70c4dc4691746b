import json

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks import pairs
from thermalens.imaging.geometry import transform

SIZE = (160, 120)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pair"), np.random.default_rng(0)
    truth, _ = pairs.random_rig(SIZE, 0.85, rng)
    values, visible = pairs.make_pair(pairs.yard, truth, SIZE, rng)
    tifffile.imwrite(folder / "thermal.tif", values)
    Image.fromarray(visible).save(folder / "photo.png")
    return folder / "thermal.tif", folder / "photo.png", truth


def test_align_prints_the_homography_and_draws_it(cli, pair, tmp_path):
    thermal, photo, truth = pair
    ran = cli("align", thermal, photo, "--json", "--out", tmp_path / "überlagert.jpg")
    found = json.loads(ran.out)
    assert (ran.status, found["trusted"]) == (0, True)
    assert pairs.error_px(np.array(found["homography"]), truth, SIZE, pairs.PHOTO) < 1
    assert Image.open(tmp_path / "überlagert.jpg").size == (1280, 480)


def test_align_by_hand_gives_the_residual(cli, pair, tmp_path):
    thermal, photo, truth = pair
    points = np.array([[10, 10], [150, 12], [140, 110], [15, 100], [70, 50]])
    table, header = np.hstack([points, transform(truth, points)]), "thermal_x,thermal_y,visible_x,visible_y"
    np.savetxt(path := tmp_path / "points.csv", table, delimiter=",", header=header, comments="")
    assert "Residual: 0.00 thermal pixels" in cli("align", thermal, photo, "--control-points", path).out
    np.savetxt(path, table[:, [2, 3, 0, 1]], delimiter=",", header=header, comments="")
    assert "outside the 160x120 thermogram" in cli("align", thermal, photo, "--control-points", path).err


def test_fuse_aligns_unless_told_not_to(cli, pair, tmp_path):
    command = "fuse", *pair[:2], "--json", "--method", "RP", "--out", tmp_path / "fused.png"
    aligned, unaligned = (json.loads(cli(*command, *more).out) for more in ([], ["--no-align"]))
    assert aligned["alignment"]["trusted"]
    assert unaligned["alignment"] is None
    assert aligned["quality"]["mutual_information"] != unaligned["quality"]["mutual_information"]
    assert Image.open(tmp_path / "fused.png").size == pairs.PHOTO


def test_a_black_photo_is_reported(cli, pair, tmp_path):
    Image.new("RGB", (200, 150)).save(black := tmp_path / "black.png")
    assert cli("align", pair[0], black).out.startswith("Not trusted: the photo is black")
    assert "may be wrong" in cli("fuse", pair[0], black, "--out", tmp_path / "fused.png").err


@pytest.mark.parametrize("command", ["align", "fuse"])
def test_refuses_a_missing_photo_and_a_bad_output(cli, pair, command):
    thermal, photo, _ = pair
    before = photo.read_bytes()
    for arguments, status, message in [
        ([thermal], 1, "holds no photo"),
        ([thermal, photo.with_name("gone.jpg")], 1, "gone.jpg"),
        ([thermal, photo, "--out", photo], 2, "never written over"),
        ([thermal, photo, "--out", "result.pdf"], 2, "must name a picture"),
    ]:
        ran = cli(command, *arguments)
        assert (ran.status, message in ran.err) == (status, True)
    assert photo.read_bytes() == before


@pytest.mark.parametrize(("command", "suffix"), [("align", ".jpg"), ("fuse", ".png"), ("fuse", ".TIF")])
def test_replaces_only_its_own_pictures(cli, pair, tmp_path, command, suffix):
    Image.new("RGB", (200, 150)).save(black := tmp_path / "black.png")
    Image.new("RGB", (20, 20)).save(original := tmp_path / f"original{suffix}")
    before = original.read_bytes()
    assert "may be a camera's original" in cli(command, pair[0], black, "--out", original).err
    assert original.read_bytes() == before
    assert [cli(command, pair[0], black, "--out", tmp_path / f"own{suffix}").status for _ in range(2)] == [
        0,
        0,
    ]
