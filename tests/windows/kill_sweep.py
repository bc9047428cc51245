"""Runs on Windows: kills a sweep once it has stored a run, and waits for its workers to end."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil

from workbench.run import names


def stored():
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect("file:mlflow.db?mode=ro", uri=True)) as connection,
    ):
        query = "SELECT count(*) FROM tags WHERE key = ?"
        return connection.execute(query, [names.STOP_REASON]).fetchone()[0]


launcher = subprocess.Popen([sys.executable, "-m", "workbench", *sys.argv[1:]])
while not stored():
    assert launcher.poll() is None
    time.sleep(0.1)
# A virtual environment's python.exe only starts the real one.
(sweep,) = psutil.Process(launcher.pid).children()
workers = [child for child in sweep.children() if "--multiprocessing-fork" in child.cmdline()]
assert len(workers) == 2
sweep.kill()
alive = psutil.wait_procs(workers, timeout=60)[1]
for worker in alive:
    worker.kill()
assert not alive, "workers outlived their sweep"
