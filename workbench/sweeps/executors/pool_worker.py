"""What runs inside a local worker process. It imports no more than training needs."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from workbench.data.table import Dataset
from workbench.engine.train import compile_trainer
from workbench.run.execute import Worker
from workbench.run.job import Job
from workbench.sweeps.executors.board import Board

# The process that writes the store shares the cores, and whatever it has left is waited for.
_BELOW_THE_WRITER = 4

_worker: Worker


def _die_with(parent: int) -> None:
    if sys.platform == "win32":  # there an orphan keeps its parent's id
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.1)
    os._exit(1)


def start(
    parent: int,
    datasets: Mapping[str, Dataset],
    board_file: Path,
    compiled_trainers: Collection[str],
) -> None:
    global _worker
    gc.freeze()  # a forked worker must not finalise its parent's connections
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the sweep decides what to keep
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _worker = Worker(datasets, on_progress=Board(board_file).post)
    # A failure here would pass for the worker's death. The run that needs it reports the cause.
    with suppress(Exception):
        for name in compiled_trainers:
            compile_trainer(name)
    gc.freeze()
    if sys.platform != "win32":
        os.nice(_BELOW_THE_WRITER)


def answer(work: Callable[[], object], file: Path) -> Path:
    """Results go by file: a worker killed while it fills a pipe leaves the reader waiting."""
    file.write_bytes(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))
    return file


def run_batch(jobs: Sequence[Job], file: Path) -> Path:
    return answer(lambda: _worker.run_batch(jobs), file)
