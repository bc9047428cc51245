"""The few numbers that a sweep shares with the runs in hand, without a lock to get stuck on."""

import time
from collections.abc import MutableSequence

from workbench.run.execute import AbandonedError

CELLS = 4
_STOP, _TIME, _EPOCH, _ERROR = range(CELLS)
_FRESH_SECONDS = 2.0


class Board:
    def __init__(self, cells: MutableSequence[float] | None = None) -> None:
        self._cells = [0.0] * CELLS if cells is None else cells

    def post(self, epoch: int, error: float) -> None:
        """A long run's `on_progress`."""
        if self._cells[_STOP]:
            raise AbandonedError
        self._cells[_TIME:] = [time.time(), epoch, error]

    def stop(self) -> None:
        self._cells[_STOP] = 1

    def latest(self) -> str:
        if time.time() - self._cells[_TIME] > _FRESH_SECONDS:
            return ""
        return f"epoch {self._cells[_EPOCH]:,.0f}, training MSE {self._cells[_ERROR]:.3g}"
