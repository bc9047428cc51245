"""After a clean stop, a copy of mlflow.db without its write-ahead log holds everything."""

import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
import requests

from tests.cli.test_ui import running_ui
from tests.servers import wait_until
from tests.studies import stored_runs
from tests.sweeps.processes import all_gone, launch, run_count


def live_runs(path):
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT run_uuid FROM runs WHERE lifecycle_stage = 'active'"
        return {run_id for (run_id,) in connection.execute(query)}


def runs_in_a_copy(folder):
    return live_runs(shutil.copyfile(folder / "mlflow.db", folder / "copy.db"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_sweep_and_the_ui_beside_it_leave_everything_in_the_database(folder, workbench, stop):
    workbench("run", "stop.epochs=2")
    with running_ui(folder, "--no-browser", "--port", "0") as ui:
        sweep = launch(folder, "stop.epochs=100000", "stop.min_grad=null")
        wait_until(lambda: run_count(folder) > 1)
        everyone = [sweep, *sweep.children(recursive=True)]
        sweep.send_signal(stop)
        assert "Interrupted" in sweep.communicate(timeout=60)[1]
        wait_until(lambda: all_gone(everyone), 30)
        stored = runs_in_a_copy(folder)
        assert stored > set(stored_runs("triangle", folder)["run_id"])
        assert stored == live_runs(folder / "mlflow.db")

        address = f"http://127.0.0.1:{ui.port}/api/2.0/mlflow/runs/delete"
        requests.post(address, json={"run_id": stored.pop()}, timeout=60).raise_for_status()
        ui.process.send_signal(stop)
        assert ui.process.wait(60) == 130
    assert runs_in_a_copy(folder) == stored
