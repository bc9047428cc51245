"""A store in a folder that the user may read but not change."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.tracking.records import record
from workbench.cli import sweep
from workbench.tracking.store import open_store

# Permissions bind root only without this capability.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def command(*arguments, status=0):
    line = [*AS_A_USER, sys.executable, "-m", "workbench", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def lock(place):
    for path in (place, *place.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    return f"tracking.uri={place}"


def test_a_moved_read_only_store_is_read_and_refuses_writing(folder):
    sweep.main(["seed=range(2)", "stop.epochs=5", "workers=1", "tracking.uri=old", "--no-report"])
    store = lock((folder / "old").rename(folder / "臭氧 50% #1?"))
    (folder / "new.csv").write_text("x\n0.5\n")
    assert len(command("runs", "triangle", "--csv", store).stdout.splitlines()) == 3
    assert len(command("predict", "triangle", "new.csv", store).stdout.splitlines()) == 2
    command("export", "triangle", "-o", "model.json", store)
    command("report", store)
    assert (folder / "model.json").exists()
    assert (folder / "reports/triangle/index.html").exists()
    last_line = command("run", store, status=2).stderr.splitlines()[-1]
    assert last_line.startswith("error: ")
    assert "read-only place" in last_line


@pytest.mark.parametrize("left_out", [(), ("*-shm",)])
def test_runs_that_are_only_in_the_log_are_read_too(folder, left_out):
    with open_store("live", create=True) as store:
        store.open_study("s", {})
        store.write("s", [record(0), record(1)])
        shutil.copytree("live", "copy", ignore=shutil.ignore_patterns(*left_out))
    with closing(sqlite3.connect("file:copy/mlflow.db?immutable=1", uri=True)) as without_log:
        assert without_log.execute("SELECT * FROM runs").fetchall() == []
    assert len(command("runs", "s", "--csv", lock(folder / "copy")).stdout.splitlines()) == 3
