"""Run every benchmark, or those named, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

# Side-by-side times are for one thread. Benchmarks of whole runs start their own workers.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")


def main() -> None:
    scripts = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    failed = []
    for name in sys.argv[1:] or [path.stem for path in scripts if "__main__" in path.read_text("utf-8")]:
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | ONE_THREAD):
            failed.append(name)
    sys.exit(f"These did not finish: {', '.join(failed)}." if failed else 0)


main()
