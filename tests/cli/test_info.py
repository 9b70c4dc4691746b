import json
import subprocess
import sys

import numpy as np
import pytest

from thermalens.capture import Metadata, Pose
from thermalens.simulation.flir_file import write_flir, write_seq

SCENE_C = np.linspace(10, 30, 48).reshape(6, 8)


def test_it_prints_what_a_file_holds(cli, tmp_path):
    write_flir(tmp_path / "a.jpg", SCENE_C, Metadata("", "FLIR E8", pose=Pose(48.5, -2.25)))
    ran = cli("info", tmp_path / "a.jpg")
    assert (ran.status, ran.err) == (0, "")
    for words in [
        "FLIR E8",
        "8 x 6 pixels",
        "10.0 to 30.0 °C, mean 20.0",
        "emissivity 0.95",
        "48.5000000, -2.25",
    ]:
        assert words in ran.out


def test_a_bad_file_does_not_stop_the_rest(cli, tmp_path):
    write_seq(tmp_path / "a.seq", [SCENE_C] * 3)
    ran = cli("info", tmp_path / "absent.jpg", tmp_path / "a.seq", "--json")
    (facts,) = json.loads(ran.out)
    assert (ran.status, facts["frames"], facts["thermal"]["max"]) == (3, 3, pytest.approx(30, abs=0.01))
    assert ran.err == f"{tmp_path / 'absent.jpg'} does not exist.\n"
    assert cli("info", tmp_path / "absent.jpg").status == 1
    assert cli("info", tmp_path / "a.seq", "--emissivity", "95").status == 2


def test_it_loads_no_heavy_package(tmp_path):
    write_flir(tmp_path / "a.jpg", SCENE_C)
    script = "import sys; from thermalens.cli.app import build_app; "
    script += "build_app()(standalone_mode=False); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", script, "info", tmp_path / "a.jpg"], capture_output=True, check=True
    )
    assert b"numpy" in ran.stdout.split()
    assert not {b"pydantic", b"av", b"scipy", b"shapely", b"torch", b"tifffile"} & set(ran.stdout.split())
