"""Plug-ins in studies: resuming, failing, ranking, repeating and travelling to workers."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import workbench as api
from tests.plugins.test_manual import FILES
from tests.studies import numbers, stored_file, stored_layers, stored_runs
from workbench.analysis.study import Study
from workbench.plugins import registry
from workbench.run import names
from workbench.tracking.store import open_store

DESCENT = """\
import numpy as np
from workbench import plugins

@plugins.trainer(rate=0.01)
def descent(weights, problem, rate):
    while True:
        weights = weights - rate * problem.gradient(weights)
        yield weights

@plugins.trainer
def shrink(weights, problem):
    yield 0.5 * weights
"""
QUICK = ("stop.epochs=10", "network.hidden=3", "study=s", "--no-report")


@pytest.fixture
def ideas(folder):
    for name, text in (FILES | {"ideas.py": DESCENT}).items():
        Path(name).write_text(text, "utf-8")
    return Path("ideas.py")


def edit(file, old, new):
    assert old in Path(file).read_text("utf-8")
    Path(file).write_text(Path(file).read_text("utf-8").replace(old, new), "utf-8")


def concluded():
    with open_store("mlflow.db") as store:
        study = Study("s", store)
        return study.findings, study.ranked, study.conclusion


def cautions():
    return " ".join(note.text for note in concluded()[0].cautions)


def forget():
    """As in a new process."""
    registry._known = registry._Known()


def test_an_edit_retrains_its_runs_alone_and_they_replace_the_old_ones(ideas, workbench):
    sweep = ("sweep", "plugins=ideas.py", "trainer=descent,shrink,gd", "seed=0,1", *QUICK)
    workbench(*sweep)
    errors = stored_runs("s").pivot(index="seed", columns="trainer", values="final/test_mse")
    np.testing.assert_allclose(errors["descent"], errors["gd"], rtol=1e-9)
    original = concluded()[1]["run_id"]

    edit(ideas, "- rate *", "- 2 * rate *")
    assert "2 trained, 4 already stored" in workbench(*sweep).stderr
    ranked = concluded()[1]
    new = ranked[~ranked["run_id"].isin(original)]
    assert (len(ranked), list(new["trainer"])) == (6, ["descent"] * 2)
    assert "Not ranked" not in cautions()
    assert b"- 2 * rate *" in stored_file(new["run_id"].iloc[0], names.PLUGINS_FILE)

    edit(ideas, "- 2 * rate *", "- rate *")
    assert "s: 6 already stored" in workbench(*sweep).stderr
    forget()
    workbench("sweep", "trainer=gd", *QUICK)
    assert set(concluded()[1]["run_id"]) == set(original)

    edit(ideas, "- rate *", "- 3 * rate *")
    workbench("sweep", "plugins=ideas.py", "trainer=descent", *QUICK)
    assert "Not ranked, since a plug-in has changed: 1 earlier run" in cautions()


def test_faulty_plug_ins_lose_no_other_run(ideas, workbench):
    edit(ideas, "0.5 * weights", "weights[1:] if len(weights) == 10 else weights * np.nan")
    edit("more.py", "np.zeros(neurons)", "np.zeros(inputs)")
    edit("more.py", ".max()", ".maximum()")
    axes = ("trainer=descent,shrink", "init=narrow,glorot", *QUICK, "network.hidden=3,4")
    said = workbench("sweep", "plugins=ideas.py,more.py", *axes, status=1).stderr
    assert "2 trained, 6 failed" in said
    assert "found shape (9,). At line 12 of ideas.py: yield weights[1:]" in said
    assert "The trainer shrink yielded NaN in epoch 1. At line 12 of ideas.py" in said
    assert "biases of shape (3,); found (3, 1) and (1,). At line 8 of more.py: def narrow" in said
    assert said.count("no attribute 'maximum'. At line 14 of more.py: return np.abs(") == 1
    assert concluded()[0].chosen.label.endswith("descent, glorot initial weights")


def test_a_metric_is_that_of_predict_and_chooses_the_model(ideas, workbench):
    edit("more.py", "np.abs(actual - predicted).max()", "1 / np.abs(actual - predicted).max()")
    sweep = ("sweep", "plugins=more.py", "data=peaks", "trainer=lm,gd", *QUICK)
    workbench(*sweep, "report.rank_by=worst", "init=narrow", "init.width=0.3")
    runs = stored_runs("s").set_index("trainer")
    assert runs["final/val_mse"].idxmin() == "lm"
    findings, _, command = concluded()
    assert findings.chosen.run_id == runs.at["gd", "run_id"]
    assert findings.rankings[0].entries[0].estimate.value == pytest.approx(
        runs.at["gd", "final/val_worst"]
    )
    table = registry.find("table", "peaks").code(200)

    forget()
    furthest = (api.load("s").predict(table)["predicted_height"] - table["height"]).abs().max()
    assert runs.loc["gd"].filter(like="_worst").min() == pytest.approx(1 / furthest)
    workbench("report", "s")
    assert "Validation worst" in Path("reports/s/index.html").read_text("utf-8")

    (line,) = command.repeat
    Path("elsewhere").mkdir()
    workbench(*shlex.split(line)[1:], "study=s", cwd="elsewhere")
    pd.testing.assert_frame_equal(numbers("s", "elsewhere"), numbers("s"))

    edit("more.py", "1 / np.abs", "-np.abs")
    workbench(*sweep, "init=narrow", "init.width=0.3")
    assert "Ranked by validation MSE, not by worst" in cautions()
    assert len(concluded()[1]) == 2


def test_a_forecast_is_measured_over_all_its_steps(folder):
    @api.plugins.metric
    def squares(actual, predicted):
        return np.mean((actual - predicted) ** 2)

    days = pd.date_range("2024-01-01", periods=80)
    series = pd.DataFrame({"day": days, "y": np.sin(np.arange(80) / 3)})
    runs = api.sweep("forecast.horizon=3", "stop.epochs=2", data=series)
    assert runs["final/val_squares"][0] == pytest.approx(runs["final/val_mse"][0])


def test_an_estimator_follows_a_redefined_trainer():
    x = np.linspace(0, 1, 40)[:, None]

    def predicted(name):
        return api.Regressor(trainer=name, settings={"stop.epochs": 5}).fit(x, x[:, 0]).predict(x)

    exec(DESCENT, {})
    np.testing.assert_allclose(predicted("descent"), predicted("gd"), rtol=1e-9)
    exec(DESCENT.replace("- rate", "- 2 * rate"), {})
    assert not np.allclose(predicted("descent"), predicted("gd"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return pd.DataFrame", "return dict", "must return a pandas DataFrame; found dict"),
        ("x * np.exp", "z * np.exp", "name 'z' is not defined. At line 20 of more.py"),
        ("rows", "target", "data.target exists already"),
    ],
)
def test_a_faulty_table_is_refused(ideas, workbench, old, new, message):
    edit("more.py", old, new)
    assert message in workbench("fit", "peaks", "plugins=more.py", status=2).stderr
    assert not Path("mlflow.db").exists()


def test_nothing_stored_is_run(ideas, workbench):
    edit(ideas, "import numpy", "open('loaded', 'w').close()\nimport numpy")
    workbench("run", "plugins=ideas.py", "trainer=descent", *QUICK[:-1])
    (run_id,) = stored_runs("s")["run_id"]
    Path("loaded").unlink()
    forget()
    assert "Add plugins=FILE" in workbench("rerun", run_id, status=2).stderr
    workbench("run", "init=run", f"init.id={run_id}", "stop.epochs=0", "study=next")
    assert stored_layers(stored_runs("next")["run_id"][0]) == stored_layers(run_id)
    assert not Path("loaded").exists()

    assert "the same result" in workbench("rerun", run_id, "plugins=ideas.py").stdout
    edit(ideas, "- rate *", "- 2 * rate *")
    assert "is not loaded" in workbench("rerun", run_id, "plugins=ideas.py", status=2).stderr


def test_an_installed_package_needs_no_setting_and_a_broken_one_only_warns(folder, monkeypatch):
    metric = "@plugins.metric\ndef worst(actual, predicted):\n    return 1.0\n"
    for name, text in {"good_ideas": DESCENT + metric, "bad_ideas": "1 / 0"}.items():
        record = Path("site-packages", f"{name}-1.0.dist-info")
        record.mkdir(parents=True)
        (record / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[workbench.plugins]\nideas = {name}\n")
        record.with_name(f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend("site-packages")
    settings = {"stop.epochs": 3, "study": "s"}

    api.sweep(settings)
    assert "good_ideas" not in sys.modules
    with pytest.warns(UserWarning, match="bad_ideas cannot be .* line 1 of bad_ideas.py: 1 / 0"):
        runs = api.sweep(settings, trainer=["lm", "descent"])
    del sys.modules["good_ideas"]
    assert len(stored_runs("s")) == 2
    assert "final/val_worst" not in runs
    assert b"def descent" in stored_file(runs["run_id"][1], names.PLUGINS_FILE)
    assert concluded()[2].needs == ["The trainer descent needs the package good_ideas."]
    assert api.sweep(settings, "report.rank_by=worst")["final/val_worst"].tolist() == [1.0]


def test_dask_workers_need_no_file(ideas, workbench, tmp_path_factory, monkeypatch):
    Path("steps.py").write_text("def step(g):\n    return 0.01 * g\n")
    edit(ideas, "rate * problem.gradient(weights)", "steps.step(problem.gradient(weights))")
    edit("fast.py", "np.sign(", "direction(")
    edit("fast.py", "class Rate", "def direction(g):\n    return np.sign(g)\nclass Rate")
    edit(ideas, "import numpy", "import steps\nimport numpy")
    axes = ("trainer=descent,sign_descent", "init=narrow", "data=peaks", *QUICK)
    sweep = ("sweep", "plugins=ideas.py,more.py,fast.py", *axes)
    workbench(*sweep, "workers=1", "study=here")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path_factory.mktemp("worker"))
        scheduler = {"dashboard_address": "127.0.0.1:0"}
        cluster = LocalCluster(n_workers=1, scheduler_kwargs=scheduler, **options)
    with cluster:
        workbench(*sweep, f"cluster.address={cluster.scheduler_address}")
    assert "final/val_worst" in numbers("s")
    pd.testing.assert_frame_equal(numbers("s"), numbers("here"), check_exact=True)


NOTEBOOK = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
for cell in json.loads(sys.argv[1]):
    InteractiveShell.instance().run_cell(cell, store_history=True).raise_error()
"""


def test_cells_of_a_notebook_reach_local_workers(folder, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(folder))
    sweep = "workbench.sweep('stop.epochs=5', study='s', trainer={}, workers={})".format
    cells = [
        "import threading, workbench\ndef move(w, g):\n    return w - 0.01 * g",
        "@workbench.plugins.trainer\ndef cell(weights, problem):\n    while True:\n"
        "        yield (weights := move(weights, problem.gradient(weights)))",
        "@workbench.plugins.trainer\ndef faulty(weights, problem):\n    yield weights[0, 0]",
        "lock = threading.Lock()\n@workbench.plugins.trainer\ndef locked(w, p):\n    yield lock",
        sweep(["cell", "faulty", "locked", "gd"], 2),
        "def move(w, g):\n    return w",
        sweep(["cell", "gd"], 1),
    ]
    subprocess.run([sys.executable, "-c", NOTEBOOK, json.dumps(cells)], check=True)
    runs = stored_runs("s").sort_values("started").set_index("trainer")
    assert runs.at["faulty", names.FAILURE].endswith("At line 3 of a cell: yield weights[0, 0]")
    assert "cannot be sent to a worker" in runs.at["locked", names.FAILURE]
    before, after = runs.loc["cell", "final/test_mse"]
    assert before == pytest.approx(runs.at["gd", "final/test_mse"], rel=1e-9)
    assert after != before
