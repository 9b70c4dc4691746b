import json

import pytest

import thermalens
from thermalens.imaging.outlines import overlap, to_polygon
from thermalens.simulation.surfaces import simulate_pipe, simulate_wall


@pytest.mark.parametrize(("simulate", "recipe"), [(simulate_wall, "general"), (simulate_pipe, "piping")])
def test_an_inspection_finds_what_was_planted_and_its_depth(tmp_path, simulate, recipe):
    simulate(tmp_path)
    captures = json.loads((tmp_path / "truth.json").read_text())["captures"]
    inspection = thermalens.inspect([tmp_path / "card"], out=tmp_path / "out", recipe=recipe, workers=1)
    sources = {capture.id: capture.source for capture in inspection.captures}
    assert len(inspection.findings) == sum(len(capture["defects"]) for capture in captures) > 0
    for finding in inspection.findings:
        (sighting,) = finding.sightings
        (capture,) = [capture for capture in captures if capture["source"] == sources[sighting.capture]]
        outline = to_polygon(sighting.outline)
        (defect,) = [one for one in capture["defects"] if overlap(to_polygon(one["outline"]), outline) > 0.5]
        assert finding.depth == defect["depth"]
        assert finding.contrast_k == pytest.approx(defect["contrast_k"], rel=0.25)


def test_a_seed_repeats_its_survey(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        simulate_wall(tmp_path / name, seed=seed, count=1)
    first, again, other = ((tmp_path / name / "card/FLIR0001.jpg").read_bytes() for name in "abc")
    assert first == again != other


def test_a_count_of_zero_is_refused(tmp_path):
    with pytest.raises(thermalens.ThermalensError, match="1 or more"):
        simulate_pipe(tmp_path, count=0)
