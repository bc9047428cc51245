"""Where batches of jobs run: in this process, in local workers or on a cluster."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from typing import Protocol

from workbench.config.request import Execution
from workbench.run.job import Job
from workbench.run.record import RunRecord
from workbench.sweeps.planner import Planner


class WorkerDiedError(Exception):
    """The batch's worker died, and the executor is ready for more."""


class Executor(Protocol):
    workers: int
    # Called now and then while `submit` itself is training.
    on_wait: Callable[[], None]

    def compile(self, trainers: Sequence[str]) -> None: ...
    def submit(self, jobs: Sequence[Job]) -> Future[list[RunRecord]]: ...
    def result(self, batch: Future[list[RunRecord]]) -> list[RunRecord]: ...

    def activity(self) -> str:
        """A few words on a long run in hand."""

    def hurry(self) -> None:
        """Ask running batches to return what they have."""

    def close(self) -> None: ...


def worker_count(execution: Execution) -> int:
    from joblib import cpu_count

    return execution.workers or int(cpu_count())


def start_executor(
    execution: Execution, planner: Planner, runs: int, trainers: Collection[str]
) -> Executor:
    workers = min(worker_count(execution), runs)
    if workers == 1 and not execution.cluster.address:
        from workbench.sweeps.inline import InlineExecutor

        return InlineExecutor(planner)
    planner.prepared.clear()  # preparing again is quicker than sending
    if execution.cluster.address:
        from workbench.sweeps.cluster import ClusterExecutor

        return ClusterExecutor(execution.cluster.address, planner.datasets)
    from workbench.sweeps.pool import PoolExecutor

    return PoolExecutor(workers, planner.datasets, trainers)
