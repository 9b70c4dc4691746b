"""What the benchmarks share: the real data, a fair clock, and Markdown tables."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def samples() -> Path:
    """The folder of real data sets."""
    if not os.environ.get("THERMALENS_SAMPLES"):
        sys.exit("Set THERMALENS_SAMPLES to the folder of real data sets.")
    return Path(os.environ["THERMALENS_SAMPLES"])


def cpu_ms(*rivals: Callable[[], object], repeats: int = 5) -> list[float]:
    """The median processor time of each rival. They take turns, so that other load weighs on all alike."""
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(repeats + 1):
        for rival, own in zip(rivals, times, strict=True):
            start = time.process_time()
            rival()
            own.append(1000 * (time.process_time() - start))
    return [statistics.median(own[1:]) for own in times]  # The first round warms caches.


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
