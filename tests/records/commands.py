"""The commands in this process, which spares each its start, and tables with known answers."""

import contextlib
import importlib
import io
import json
import re
import shlex
import signal
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from mlflow import MlflowClient

from workbench.run.execute import Worker
from workbench.tracking.address import resolve_uri

SWEEP = "network.hidden=1,2 seed=range(3) stop.epochs=20"
FIT = "fit.effort=0.1"


class Printed(NamedTuple):
    out: str
    err: str


def command(line, *more):
    """Raises InputError where the real command ends with status 2."""
    name, *arguments = [*shlex.split(line), *map(str, more)]
    if name in ("run", "sweep", "fit"):
        arguments.append("workers=1")
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = importlib.import_module(f"workbench.cli.{name}").main(arguments)
    assert status == 0, err.getvalue()
    return Printed(out.buffer.getvalue().decode(), err.getvalue())


def train(line, *more):
    """Without a report."""
    name, _, rest = line.partition(" ")
    return command(f"{name} {'' if name == 'run' else '--no-report'} {rest}", *more)


@contextlib.contextmanager
def while_training(act, run_number=1):
    """Calls `act` as that run starts."""
    started, real = [], Worker.run

    def run(self, job):
        started.append(job)
        if len(started) == run_number:
            act()
        return real(self, job)

    with mock.patch.object(Worker, "run", run):
        yield


def interrupted(line, run_number=1):
    """Presses Ctrl-C. Gives False if the command had too little to train for that to happen."""
    try:
        with while_training(lambda: signal.raise_signal(signal.SIGINT), run_number):
            train(line)
    except KeyboardInterrupt:
        return True
    return False


def write_level(path, level, rows=30):
    """A table whose answer at x = 5 is `level`."""
    x = np.linspace(0, 10, rows)
    y = level * (1 + 0.1 * np.tanh(x - 5) + np.random.default_rng(0).normal(0, 0.003, rows))
    Path(path).parent.mkdir(exist_ok=True)
    pd.DataFrame({"x": x, "y": y}).to_csv(path, index=False)


class Predicted(NamedTuple):
    value: float
    run_id: str
    said: str


def predict(study):
    Path("new.csv").write_text("x\n5\n")
    out, err = command(f"predict {study} new.csv")
    value = pd.read_csv(io.StringIO(out))["predicted_y"][0]
    return Predicted(value, re.search(r"Model: run (\w+)", err)[1], err)


def report(*arguments):
    """The report's folder."""
    return Path(command("report", *arguments).out.rpartition("Report: ")[2].strip()).parent


def findings_in(folder):
    return json.loads((folder / "findings.json").read_text(encoding="utf-8"))


def client():
    return MlflowClient(resolve_uri(None))


def summary_id(study):
    experiment = client().get_experiment_by_name(study).experiment_id
    (run,) = client().search_runs([experiment], "tags.`workbench.role` = 'summary'")
    return run.info.run_id
