"""Simulated hand-held videos through `inspect`: the count and area of wet areas, the time and the memory."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import thermalens
from benchmarks.common import print_table
from thermalens.simulation.honeycomb import simulate_honeycomb
from thermalens.simulation.honeycomb.sweep import DISTANCE_M, FOV_DEG

SEED = 30  # No setting was chosen on these sweeps.
SWEEPS, SECONDS = 20, 8
AREA_TOLERANCE = 0.15


def accuracy(folder: Path) -> None:
    simulate_honeycomb(folder, seed=SEED, count=SWEEPS, video=True, seconds=SECONDS)
    results = []
    for sweep in json.loads((folder / "truth.json").read_text())["sweeps"]:
        video, true = folder / "card" / sweep["file"], sweep["wet_areas_m2"]
        inspection = thermalens.inspect(
            video, folder / video.stem, "honeycomb", workers=0, distance_m=DISTANCE_M, fov_deg=FOV_DEG
        )
        found = [finding.area_m2 for finding in inspection.findings if finding.kind == "water"]
        error = abs(sum(found) / sum(true) - 1) if true else np.nan
        results.append((len(inspection.planes), len(found) - len(true), error))
        print(video.name, *results[-1], file=sys.stderr)
    maps, surplus, errors = np.transpose(results)
    wet = errors[np.isfinite(errors)]
    counts = [np.sum(outcome) for outcome in (maps == 1, surplus == 0, surplus > 0, surplus < 0)]
    print_table(
        [
            "Sweeps",
            "One map",
            "Right count",
            "Too many",
            "Too few",
            "Area within 15 %",
            "Median error of area",
        ],
        [
            [
                SWEEPS,
                *counts,
                f"{np.sum(wet <= AREA_TOLERANCE)} of {len(wet)}",
                f"{100 * np.median(wet):.1f} %",
            ]
        ],
    )


def speed(folder: Path) -> None:
    """The whole command in a process of its own. The shorter video is first, as peak memory only rises."""
    rows = []
    for seconds in (15, 60):
        simulate_honeycomb(folder / str(seconds), seed=SEED, video=True, seconds=seconds)
        command = [sys.executable, "-c", "from thermalens.cli.app import main; main()", "inspect", "card"]
        options = f"--recipe honeycomb --distance {DISTANCE_M} --fov {FOV_DEG} --workers 0 --out out".split()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*command, *options], cwd=folder / str(seconds), check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        used_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        rows.append([seconds, f"{used_s:.1f}", f"{after.ru_maxrss / 1024:.0f}"])
    print_table(["Video, s", "Processor time, s", "Peak memory, MB"], rows)


if __name__ == "__main__":
    tables = {"speed": speed, "accuracy": accuracy}
    for name in sys.argv[1:] or tables:
        with TemporaryDirectory() as scratch:
            tables[name](Path(scratch))
