import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

from tests.studies import numbers, stored_layers, stored_runs, write_table
from workbench.run import names

SMALL = ["data.path=t.csv", "network.hidden=2,3", "--no-report"]


def outputs(model, frame):
    """A model.json evaluated as its documentation describes, with nothing of the workbench."""
    values = np.array([(frame[c["name"]] - c["offset"]) / c["scale"] for c in model["inputs"]]).T
    for layer in model["layers"]:
        values = values @ np.array(layer["weights"]).T + layer["biases"]
        values = np.tanh(values) if layer["activation"] == "tansig" else values
    return values[:, 0] * model["outputs"]["scale"][0] + model["outputs"]["offset"][0]


def test_a_plain_client_reads_every_run_and_its_errors_recompute(folder, workbench):
    frame = write_table("t.csv")
    axes = ["network.hidden=4,10,4-4", "trainer=lm,gdx", "seed=range(10)"]
    done = workbench("sweep", "data.path=t.csv", *axes)
    assert "reports/t/index.html" in done.stdout

    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    study = client.get_experiment_by_name("t").experiment_id
    runs = client.search_runs([study], f"tags.`{names.ROLE}` = 'training'")
    assert [run.info.status for run in runs] == ["FINISHED"] * 60
    assert len({run.data.params["config"] for run in runs}) == 6
    split = json.loads(next(folder.rglob("split-*.json")).read_text())
    for run in runs:
        file = Path(client.download_artifacts(run.info.run_id, names.MODEL_FILE))
        errors = (frame["y"].to_numpy() - outputs(json.loads(file.read_text()), frame)) ** 2
        logged = run.data.metrics
        for part in ("train", "val", "test"):
            assert logged[f"final/{part}_mse"] == pytest.approx(errors[split[part]].mean(), 1e-9)
        assert logged["final/gap"] == logged["final/test_mse"] - logged["final/train_mse"]
    assert 30 <= len(client.get_metric_history(runs[0].info.run_id, "mse/val")) <= 40

    moved = folder.rename(folder.with_name(f"{folder.name} 移动 50%"))
    workbench("report", "t", cwd=moved)
    assert "predicted_y" in workbench("predict", "t", "t.csv", cwd=moved).stdout


def test_a_test_row_changes_no_weight(folder, workbench):
    frame = write_table("t.csv")
    frame["part"] = ["train"] * 50 + ["val"] * 15 + ["test"] * 15
    frame.to_csv("t.csv", index=False)
    frame.loc[70, ["a", "b", "y"]] = [1e6, np.nan, -1e9]
    frame.to_csv("u.csv", index=False)
    given = ["split=given", "split.column=part", "trainer=lm,gdx", "scale=minmax,standard"]
    workbench("sweep", "data.path=t.csv,u.csv", *given, "--no-report")
    before, after = (stored_runs(study).sort_values("config") for study in "tu")
    assert list(map(stored_layers, before["run_id"])) == list(map(stored_layers, after["run_id"]))
    assert (after["final/test_mse"] > 1e9).all()


def test_repeating_resumes_and_only_a_real_change_trains_again(folder, workbench):
    def trained(*more):
        before = len(stored_runs("t")) if (folder / "mlflow.db").exists() else 0
        workbench("sweep", *SMALL, *more)
        return len(stored_runs("t")) - before

    frame = write_table("t.csv")
    assert trained("seed=range(2)") == 4
    assert trained("seed=range(3)", "network.hidden=2,[2],3", "trainer.mu=1e-3") == 2
    frame.to_csv("t.csv", index=False, sep=";")
    assert trained("data.target=3") == 0
    assert trained("trainer.mu=0.01") == 2
    frame.assign(y=frame["y"] + 1e-9).to_csv("t.csv", index=False)
    assert trained() == 2
    assert stored_runs("t")[names.LABEL].nunique() == 6


def test_dry_run_lists_what_would_run_and_stores_nothing(folder, workbench):
    done = workbench("sweep", "trainer=lm,gdm", "--dry-run", "trainer.momentum=0.5,0.9")
    assert done.stdout.splitlines() == [
        "trainer=lm",
        "trainer=gdm trainer.momentum=0.5",
        "trainer=gdm trainer.momentum=0.9",
    ]
    assert not list(folder.iterdir())


def test_a_diverged_run_is_a_result(folder, workbench):
    workbench("sweep", "trainer=gd", "trainer.learning_rate=1e6,0.01", "split=none")
    runs = stored_runs("triangle").set_index("trainer.learning_rate")
    assert runs[names.STOP_REASON].to_dict() == {"1000000.0": "diverged", "0.01": "epochs"}
    assert set(runs["status"]) == {"FINISHED"}


@pytest.mark.parametrize(
    "how",
    [
        ["workers=2"],
        ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"],
        ["hydra/launcher=submitit_local"],
        ["hydra/sweeper=basic"],
    ],
    ids=lambda how: how[0],
)
def test_every_way_of_running_gives_the_same_numbers(how, folder, workbench):
    write_table("t.csv")
    workbench("sweep", *SMALL, "workers=1", "study=one")
    workbench("sweep", *SMALL, *how, "study=other", process=True)
    assert len(numbers("other")) == 2
    pd.testing.assert_frame_equal(numbers("one"), numbers("other"), check_exact=True)


def test_a_wheel_carries_its_configs_and_its_sweeper(folder):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=root,
        check=True,
    )
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall("site")
    assert (folder / "site/hydra_plugins/workbench_sweeper/plugin.py").exists()
    script = "import workbench.folders as f, workbench.cli.main as m; print(f.CONF); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "sweep", "depth", "--dry-run"],
        env=os.environ | {"PYTHONPATH": str(folder / "site")},
        capture_output=True,
        text=True,
    )
    conf, *jobs = done.stdout.splitlines()
    assert Path(conf) == folder / "site/workbench/conf"
    assert len(jobs) == 180


@pytest.mark.parametrize("command", ["sweep", "fit"])
def test_a_bad_hold_is_refused_before_training(folder, workbench, command):
    said = workbench(command, "ozone", "report.hold=ozon=1", status=2).stderr
    assert "Did you mean ozone" in said
    assert not list(folder.iterdir())
