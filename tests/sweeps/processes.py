"""Sweeps as background processes that a test can disturb."""

import subprocess
import sys

import psutil

from tests.studies import stored_runs
from workbench.errors import InputError

RUNS = 400
SWEEP = ["sweep", "network.hidden=3,6", "trainer=gd", "stop.epochs=3000", "stop.patience=null"]
SWEEP += [f"seed=range({RUNS // 2})", "workers=2", "--no-report"]


def launch(folder, *more):
    command = [sys.executable, "-m", "workbench", *SWEEP, *more]
    return psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def run_count(folder):
    try:
        return len(stored_runs("triangle", folder))
    except InputError:
        return 0


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))
