"""Running pure functions on a process pool or a Dask cluster, where a crash costs one job alone."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from thermalens.errors import ThermalensError, UsageError, require_extra

Job = TypeVar("Job")
Result = TypeVar("Result")
Call = Callable[[Callable[[Any], Any], Any], Any]

# The workers already fill the cores, and threads within each would only fight over them.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
_JOBS_AHEAD = 4  # For each lane: enough to ride out one slow job, few enough to keep memory flat.


class Crash:
    """Stands for the result of a job that killed its worker."""


@dataclass(frozen=True)
class Workers:
    """Something that makes `lanes` blocking calls at a time."""

    call: Call
    lanes: int

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result | Crash]:
        """The results, in the order of the jobs."""
        threads = ThreadPoolExecutor(self.lanes)
        waiting: deque[Future[Result | Crash]] = deque()
        try:
            for job in jobs:
                waiting.append(threads.submit(self.call, function, job))
                if len(waiting) > _JOBS_AHEAD * self.lanes:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def start_workers(count: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """A Dask scheduler's workers, or `count` processes: by default one a core, and with 0 this process."""
    if count is not None and count < 0:
        raise UsageError(f"The number of workers cannot be {count}.")
    if scheduler is not None:
        with _cluster(scheduler) as workers:
            yield workers
    elif count == 0:
        yield Workers(lambda function, job: function(job), lanes=1)
    else:
        with _processes(count) as workers:
            yield workers


@contextmanager
def _processes(count: int | None) -> Iterator[Workers]:
    import loky

    # One crash breaks a whole pool. With a pool for each process, it breaks only the job that caused it.
    pools: list[loky.ProcessPoolExecutor] = []
    idle: SimpleQueue[loky.ProcessPoolExecutor | None] = SimpleQueue()
    stopped = threading.Event()

    def call(function: Callable[[Any], Any], job: Any) -> Any:
        pool = idle.get()
        try:
            for _ in range(2):  # The first death may be no fault of the job's.
                if stopped.is_set():
                    break
                if pool is None:
                    pool = loky.ProcessPoolExecutor(
                        1, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
                    )
                    pools.append(pool)
                try:
                    return pool.submit(function, job).result()
                except BrokenExecutor:
                    pool = None
            return Crash()
        finally:
            idle.put(pool)

    lanes = count or loky.cpu_count()
    for _ in range(lanes):
        idle.put(None)  # A process starts with its first job, so a run that is all cached starts none.
    try:
        yield Workers(call, lanes)
    finally:
        stopped.set()
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # On Windows a launcher stands between the two.
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    require_extra("distributed", "cluster", "A Dask scheduler")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ThermalensError(f"No Dask scheduler answers at {address}.") from error
    executor = client.get_executor(pure=False)

    def call(function: Callable[[Any], Any], job: Any) -> Any:
        try:
            return executor.submit(function, job).result()
        except KilledWorker:
            return Crash()

    with client:
        # Twice the cluster's threads, so that none waits on the network.
        yield Workers(call, lanes=max(2 * sum(client.nthreads().values()), 2))
