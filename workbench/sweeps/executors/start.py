"""Chooses the executor for a command."""

from collections.abc import Collection

from workbench.config.request import Execution
from workbench.sweeps.executors.contract import Executor
from workbench.sweeps.plan import Planner


def worker_count(execution: Execution) -> int:
    from joblib import cpu_count

    return execution.workers or int(cpu_count())


def start_executor(
    execution: Execution, planner: Planner, runs: int, trainers: Collection[str]
) -> Executor:
    workers = min(worker_count(execution), runs)
    if workers == 1 and not execution.cluster.address:
        from workbench.sweeps.executors.inline import InlineExecutor

        return InlineExecutor(planner)
    planner.prepared.clear()  # preparing again is quicker than sending
    if execution.cluster.address:
        from workbench.sweeps.executors.cluster import ClusterExecutor

        return ClusterExecutor(execution.cluster.address, planner.datasets)
    from workbench.sweeps.executors.pool import PoolExecutor

    return PoolExecutor(workers, planner.datasets, trainers)
