"""Runs batches in this process."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from workbench.engine.train import compile_trainer
from workbench.run.execute import Worker
from workbench.run.job import Job
from workbench.run.record import RunRecord
from workbench.sweeps.executors.board import Board
from workbench.sweeps.executors.contract import Executor
from workbench.sweeps.plan import Planner


class InlineExecutor(Executor):
    workers = 1

    def __init__(self, planner: Planner, threads: int = 1) -> None:
        self.on_wait: Callable[[], None] = lambda: None
        self._board = Board()
        self._worker = Worker(planner.datasets, threads, self._post, planner.prepared)

    def _post(self, epoch: int, error: float) -> None:
        self._board.post(epoch, error)
        self.on_wait()

    def compile(self, trainers: Sequence[str]) -> None:
        for name in trainers:
            compile_trainer(name)

    def submit(self, jobs: Sequence[Job]) -> Future[list[RunRecord]]:
        batch: Future[list[RunRecord]] = Future()
        batch.set_result(self._worker.run_batch(jobs))
        return batch

    def result(self, batch: Future[list[RunRecord]]) -> list[RunRecord]:
        return batch.result()

    def activity(self) -> str:
        return self._board.latest()

    def hurry(self) -> None:
        self._board.stop()

    def close(self) -> None:
        pass
