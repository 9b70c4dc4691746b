import os

import pytest
from distributed import LocalCluster

import thermalens
from tests.planting import results, write_card
from thermalens.errors import FileError, ThermalensError
from thermalens.inspection.workers import Crash, start_workers


def test_a_crash_costs_its_own_job_alone():
    with start_workers(2) as workers:
        answers = list(workers.map(lambda number: os._exit(1) if number == 2 else number**2, range(6)))
    assert [type(answer) if isinstance(answer, Crash) else answer for answer in answers] == [
        0,
        1,
        Crash,
        9,
        16,
        25,
    ]


def test_an_error_crosses_from_the_worker_whole():
    def fail(name):
        raise FileError(name, "is cut off")

    with start_workers(1) as workers, pytest.raises(FileError, match=r"^a\.jpg is cut off\.$"):
        list(workers.map(fail, ["a.jpg"]))


def test_processes_and_a_cluster_that_loses_a_worker_give_the_same_results(tmp_path):
    card = write_card(tmp_path / "card", *[[(30 + 4 * n, 50, 8, 1.0 + n)] for n in range(24)])
    expected = results(thermalens.inspect(card, tmp_path / "pool", workers=2))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victim = cluster.workers[0].process.process

        def kill_one(stage, done, total):
            if stage == "Inspecting" and done == 2:
                victim.kill()

        inspection = thermalens.inspect(
            card, tmp_path / "dask", scheduler=cluster.scheduler_address, progress=kill_one
        )
        assert not victim.is_alive()
    assert results(inspection) == expected
    assert len(inspection.findings) == 24


def test_an_address_that_is_no_scheduler_is_named():
    with (
        pytest.raises(ThermalensError, match="No Dask scheduler answers at nonsense://"),
        start_workers(None, "nonsense://"),
    ):
        pass
