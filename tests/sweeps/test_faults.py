import os
import random
import signal
import sys
import time
from contextlib import closing

import pytest
from pandas.testing import assert_frame_equal

from tests.servers import wait_until
from tests.studies import numbers, stored_runs
from tests.sweeps.processes import RUNS, SWEEP, all_gone, launch, run_count
from workbench.cli.sweep import main as sweep_command
from workbench.config.compose import single_request
from workbench.run import execute, names
from workbench.sweeps.executors.dispatch import Dispatcher
from workbench.sweeps.executors.pool import PoolExecutor
from workbench.sweeps.plan import Planner, plan_requests

IDLE_THREAD = "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()"


def test_killing_at_random_moments_loses_and_repeats_nothing(folder, workbench, undisturbed):
    moments = random.Random(0)
    for attempt in range(int(os.environ.get("WORKBENCH_KILLS", 4))):
        before = run_count(folder)
        sweep = launch(folder)
        if attempt % 2 and before < RUNS:
            wait_until(lambda before=before: run_count(folder) > before)
            time.sleep(moments.uniform(0, 0.1))
        else:
            time.sleep(moments.uniform(0, 2))
        workers = sweep.children(recursive=True)
        sweep.kill()
        sweep.communicate()
        wait_until(lambda workers=workers: all_gone(workers), 30)
    workbench(*SWEEP, "workers=1")
    assert_frame_equal(numbers("triangle"), undisturbed, check_exact=True)


def test_two_sweeps_at_once_in_a_new_folder(folder, undisturbed):
    for sweep in [launch(folder), launch(folder)]:
        errors = sweep.communicate()[1]
        assert sweep.returncode == 0, errors
    assert_frame_equal(numbers("triangle"), undisturbed, check_exact=True)


@pytest.mark.parametrize("forked", [True, False])
def test_a_dead_worker_costs_no_result(folder, undisturbed, monkeypatch, forked):
    if not forked:  # a process with other threads starts its workers afresh, as on Windows
        (folder / "sitecustomize.py").write_text(IDLE_THREAD)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    sweep = launch(folder)
    wait_until(lambda: run_count(folder))
    worker = next(child for child in sweep.children() if "tracker" not in str(child.cmdline()))
    assert (worker.cmdline() == sweep.cmdline()) == (forked and sys.platform == "linux")
    worker.kill()
    errors = sweep.communicate()[1]
    assert sweep.returncode == 0, errors
    assert "Traceback" not in errors
    assert_frame_equal(numbers("triangle"), undisturbed, check_exact=True)


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_a_long_run_and_keeps_what_finished(workers, folder):
    endless = ["stop.epochs=10,5000000", "stop.min_grad=null", "seed=0", "data.rows=2000"]
    sweep = launch(folder, *endless, "network.hidden=30", f"workers={workers}")
    while "epoch" not in sweep.stderr.readline():
        assert sweep.poll() is None
    everyone = [sweep, *sweep.children(recursive=True)]
    for process in everyone:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in sweep.communicate(timeout=60)[1]
    assert sweep.returncode == 130
    assert stored_runs("triangle")["stop.epochs"].tolist() == ["10"]
    wait_until(lambda: all_gone(everyone), 30)


def test_a_failing_run_is_stored_listed_and_tried_again(folder, monkeypatch, capsys):
    real = execute.initial_layers

    def unlucky(*arguments):
        if arguments[-1] == 1:
            raise MemoryError("no room")
        return real(*arguments)

    arguments = ["seed=range(3)", "workers=1", "--no-report"]
    with monkeypatch.context() as patch:
        patch.setattr(execute, "initial_layers", unlucky)
        assert sweep_command(arguments) == 1
    assert "Failed: MemoryError: no room\n  1-10-1 lm, seed 1" in capsys.readouterr().err
    assert stored_runs("triangle").set_index("seed")[names.FAILURE].dropna().to_dict() == {
        "1": "MemoryError: no room"
    }
    assert sweep_command(arguments) == 0
    assert len(numbers("triangle")) == 3


class Lethal(int):
    def __reduce__(self):
        return os._exit, (1,)


def test_a_run_that_always_kills_its_worker_fails_alone():
    planner = Planner()
    plan = plan_requests([single_request({"seed": seed}) for seed in range(5)], planner)
    jobs = [each.job for each in plan.studies["triangle"].values()]
    jobs[2] = jobs[2]._replace(seed=Lethal(2))
    records = []
    with closing(PoolExecutor(2, planner.datasets, [])) as executor:
        Dispatcher(executor, records.extend, lambda *_: None).run(jobs)
    statuses = sorted((record.params["seed"], record.status) for record in records)
    assert statuses == [(str(seed), "FAILED" if seed == 2 else "FINISHED") for seed in range(5)]
