"""The few numbers that a sweep shares with the runs in hand, without a lock to get stuck on."""

import time
from pathlib import Path

import numpy as np

from workbench.run.execute import AbandonedError

_CELLS = 4
_STOP, _TIME, _EPOCH, _ERROR = range(_CELLS)
_FRESH_SECONDS = 2.0


class Board:
    def __init__(self, file: Path | None = None) -> None:
        """Processes that name the same file share one board."""
        self._cells = np.memmap(file, np.float64, "r+", shape=_CELLS) if file else np.zeros(_CELLS)

    def post(self, epoch: int, error: float) -> None:
        """A long run's `on_progress`."""
        if self._cells[_STOP]:
            raise AbandonedError
        self._cells[_TIME:] = [time.time(), epoch, error]

    def stop(self) -> None:
        self._cells[_STOP] = 1

    def close(self) -> None:
        """Lets go of the file, which Windows will not delete while it is mapped."""
        self._cells = np.array(self._cells)

    def latest(self) -> str:
        if time.time() - self._cells[_TIME] > _FRESH_SECONDS:
            return ""
        return f"epoch {self._cells[_EPOCH]:,.0f}, training MSE {self._cells[_ERROR]:.3g}"
