import socket
from contextlib import closing

import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal
from psutil import Process

from tests.servers import wait_until
from tests.studies import numbers
from tests.sweeps.processes import launch, run_count
from workbench.errors import InputError
from workbench.sweeps.executors.cluster import ClusterExecutor


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(
        n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    ) as cluster:
        yield cluster


def test_dask_gives_the_same_numbers_though_a_worker_is_killed(cluster, folder, undisturbed):
    sweep = launch(folder, f"cluster.address={cluster.scheduler_address}")
    wait_until(lambda: run_count(folder) or sweep.poll() is not None)
    Process(cluster.workers[0].pid).kill()
    errors = sweep.communicate(timeout=300)[1]
    assert sweep.returncode == 0, errors
    assert_frame_equal(numbers("triangle"), undisturbed, check_exact=True)


def test_an_absent_scheduler_gets_a_message(folder, workbench):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        done = workbench("sweep", f"cluster.address={address}", status=2)
    assert f"No Dask scheduler answers at {address}" in done.stderr


def test_a_cluster_that_has_lost_every_worker_is_given_up_on(monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    quiet = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, processes=False, scheduler_kwargs=quiet, **options) as cluster,
        closing(ClusterExecutor(cluster.scheduler_address, {})) as executor,
    ):
        assert executor.activity() == ""
        cluster.scale(0)
        wait_until(lambda: "every Dask worker is gone" in executor.activity(), 60)
        monkeypatch.setattr("workbench.sweeps.executors.cluster._WORKER_SECONDS", 0)
        with pytest.raises(InputError, match="has had no worker"):
            executor.activity()
