"""How a whole run grows with the survey, with the cores, and on a second run. The cards are simulated."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.common import print_table
from thermalens.simulation.flir_file import write_flir
from thermalens.simulation.scenes import random_scene

SIZE = (640, 480)


class Run(NamedTuple):
    seconds: float
    main_mb: float
    worker_mb: float
    report_mb: float


def write_card(folder: Path, numbers: range) -> None:
    for number in numbers:
        write_flir(
            folder / f"FLIR{number:04}.jpg",
            random_scene(np.random.default_rng(number), defects=number % 4, size=SIZE).values,
        )


def run(card: Path, out: Path, workers: int) -> Run:
    """Inspect a card on as many cores as workers."""
    command = [sys.executable, "-m", "thermalens", "inspect", card, "--out", out, "--workers", str(workers)]
    start, main_bytes, worker_bytes = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as main:
        if hasattr(main, "cpu_affinity"):  # Not on macOS.
            main.cpu_affinity(main.cpu_affinity()[:workers])
        while main.poll() is None:
            with suppress(psutil.NoSuchProcess):
                main_bytes = max(main_bytes, main.memory_info().rss)
                worker_bytes = max([worker_bytes, *(child.memory_info().rss for child in main.children())])
            time.sleep(0.1)
    assert main.returncode == 0
    report_bytes = (out / "report.html").stat().st_size
    return Run(time.perf_counter() - start, main_bytes / 1e6, worker_bytes / 1e6, report_bytes / 1e6)


def main() -> None:
    with TemporaryDirectory() as scratch:
        card, out = Path(scratch, "card"), Path(scratch, "out")
        write_card(card, range(200))
        runs = {"200, on one core": run(card, out / "one", 1), "200": run(card, out / "small", 2)}
        runs["200, again"] = run(card, out / "small", 2)
        write_card(card, range(200, 2000))
        runs["2,000"] = run(card, out / "large", 2)
        runs["2,000, again"] = run(card, out / "large", 2)
    print_table(
        ["Captures", "Time", "Main process", "Largest worker", "Report"],
        (
            [
                name,
                f"{one.seconds:.1f} s",
                f"{one.main_mb:.0f} MB",
                f"{one.worker_mb:.0f} MB",
                f"{one.report_mb:.1f} MB",
            ]
            for name, one in runs.items()
        ),
    )


if __name__ == "__main__":
    main()
