"""Runs batches on a Dask cluster. Records come back here, to the one writer."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress

from workbench import __version__
from workbench.data.table import Dataset
from workbench.engine.cache import NUMERICS_VERSION
from workbench.errors import InputError
from workbench.run.execute import Worker
from workbench.run.job import Job
from workbench.run.record import RunRecord
from workbench.sweeps.executors.contract import Executor, WorkerDiedError

try:
    import distributed
except ImportError as error:
    raise InputError('cluster.address needs Dask: pip install "distributed>=2026.11".') from error

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_COUNT_SECONDS = 1.0


class _Tables(distributed.WorkerPlugin):
    """Sent once. The scheduler hands it to every worker, also to one that replaces a dead one."""

    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self.worker = Worker(datasets)
        self.versions = (__version__, NUMERICS_VERSION)


def _run_batch(plugin_name: str, jobs: Sequence[Job]) -> list[RunRecord]:
    tables: _Tables = distributed.get_worker().plugins[plugin_name]
    if tables.versions != (__version__, NUMERICS_VERSION):
        raise InputError(f"A Dask worker has bp-workbench {__version__}, not {tables.versions[0]}.")
    return tables.worker.run_batch(jobs)


class ClusterExecutor(Executor):
    def __init__(self, address: str, datasets: Mapping[str, Dataset]) -> None:
        self.on_wait: Callable[[], None] = lambda: None
        self._address = address
        self._name = f"workbench-{uuid.uuid4().hex}"
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            self._client.register_plugin(_Tables(datasets), name=self._name)
        except (TimeoutError, ImportError) as error:
            self._client.close()
            raise InputError(
                f"The Dask cluster at {address} needs workers, and bp-workbench on each of them "
                f"and on the scheduler ({error})."
            ) from error
        self.workers = sum(self._client.nthreads().values())
        self._counted = time.monotonic()
        self._deserted: float | None = None  # since when the cluster has had no worker
        # Dask's own adapter to these futures breaks when a finished result is lost with its worker.
        self._waiters = ThreadPoolExecutor(2 * self.workers)

    def compile(self, trainers: Sequence[str]) -> None:
        """Each machine compiles for itself, in its first batch."""

    def submit(self, jobs: Sequence[Job]) -> Future[list[RunRecord]]:
        self._check_connection()
        batch = self._client.submit(_run_batch, self._name, tuple(jobs), pure=False)
        return self._waiters.submit(batch.result)

    def result(self, batch: Future[list[RunRecord]]) -> list[RunRecord]:
        try:
            return batch.result()
        except (distributed.KilledWorker, CancelledError) as error:
            self._check_connection()
            raise WorkerDiedError from error

    def activity(self) -> str:
        self._check_connection()
        now = time.monotonic()
        if now - self._counted > _COUNT_SECONDS:
            self._counted = now
            with suppress(OSError):  # the next check of the connection says why
                self._deserted = None if self._client.nthreads() else self._deserted or now
        if self._deserted is None:
            return ""
        if now - self._deserted > _WORKER_SECONDS:
            raise InputError(
                f"The Dask cluster at {self._address} has had no worker for {_WORKER_SECONDS} s. "
                "Finished runs are stored; start a worker, and the same command does the rest."
            )
        return "every Dask worker is gone, waiting for one"

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise InputError(
                f"The Dask scheduler at {self._address} is gone. Finished runs are stored; "
                "the same command does the rest."
            )

    def hurry(self) -> None:
        pass

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
        self._client.close()
        self._waiters.shutdown(wait=False, cancel_futures=True)
