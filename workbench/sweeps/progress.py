"""Notices and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with the number of runs done and a few words on the run in hand.
Update = Callable[[int, str], None]
_SECONDS_BETWEEN_LINES = 3.0


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet

    def notice(self, text: str) -> None:
        if not self._quiet:
            print(text, file=sys.stderr, flush=True)

    @contextmanager
    def tracking(self, title: str, total: int) -> Iterator[Update]:
        """A bar on a terminal, and a line now and then elsewhere."""
        if self._quiet or not sys.stderr.isatty():
            yield self._lines(title, total)
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=5,
        ) as bar:
            task = bar.add_task(title, total=total, detail="")
            yield lambda done, detail: bar.update(task, completed=done, detail=detail)

    def _lines(self, title: str, total: int) -> Update:
        started = last = time.monotonic()

        def update(done: int, detail: str) -> None:
            nonlocal last
            now = time.monotonic()
            if now - last > max(_SECONDS_BETWEEN_LINES, (now - started) / 10):
                last = now
                self.notice(f"{title}: {done:,} of {total:,} done{detail and '; '}{detail}")

        return update
