"""Sweeps as background processes that a test can disturb."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil

from workbench.run import names

RUNS = 400
SWEEP = ["sweep", "network.hidden=3,6", "trainer=gd", "stop.epochs=1500", "stop.patience=null"]
SWEEP += [f"seed=range({RUNS // 2})", "workers=2", "--no-report"]


def launch(folder, *more):
    command = [sys.executable, "-m", "workbench", *SWEEP, *more]
    return psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def run_count(folder):
    """In plain SQL, since tests ask many times a second."""
    if not (folder / "mlflow.db").exists():
        return 0
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as database:
        query = "SELECT count(*) FROM tags WHERE key = ? AND value = ?"
        return database.execute(query, (names.ROLE, names.TRAINING)).fetchone()[0]


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))
