import io
import json
import os
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient

from tests.studies import stored_file, stored_layers, stored_runs, write_table
from workbench import load
from workbench.run import names

MATLAB_LOG = {
    250: ("0.0004573", "0.0153443"),
    300: ("0.000432378", "0.118783"),
    350: ("0.000323387", "0.0136006"),
    400: ("0.000291696", "0.00381789"),
    450: ("0.000268621", "0.0024979"),
}


def run_id(done):
    return re.search("[0-9a-f]{32}", done.stdout).group()


def test_lm_reproduces_matlabs_log_through_mlflow(folder, workbench):
    layers = [
        {"weights": [[0.2], [0.3], [0.4], [0.5]], "biases": [0, 0, 0, 0]},
        {"weights": [[0.5, 0.2, 0.1, 0.4]], "biases": [0]},
    ]
    (folder / "start.json").write_text(json.dumps({"layers": layers}))
    settings = "split=none scale=none network.hidden=4 network.activation=logsig stop.goal=1e-4"
    run = run_id(workbench("run", *settings.split(), "init=file", "init.path=start.json"))

    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    curve = {point.step: point.value for point in client.get_metric_history(run, "mse/train")}
    history = pd.read_csv(client.download_artifacts(run, names.HISTORY_FILE), index_col="epoch")
    for epoch, (mse, gradient) in MATLAB_LOG.items():
        assert f"{history['mse/train'][epoch]:.6g}" == mse
        assert history["gradient"][epoch] == pytest.approx(float(f"{float(gradient):.3g}"))
    assert curve == pytest.approx(history["mse/train"][list(curve)].to_dict(), rel=2e-7)
    assert max(curve) == history.index[-1]
    metrics = client.get_run(run).data.metrics
    assert f"{metrics['final/train_mse']:.6g}" == "0.000268481"
    assert "final/test_mse" not in metrics
    hidden, output = (np.ravel(layer["weights"]).round(4).tolist() for layer in stored_layers(run))
    assert hidden == [-0.7044, -5.5470, -13.1458, 3.9445]
    assert output == [3.3308, -0.6611, -0.2753, 1.2390]

    (folder / "start.json").unlink()
    assert "same result" in workbench("rerun", run).stdout
    assert {path.name for path in folder.iterdir() if "mlflow.db" not in path.name} == {"mlruns"}


def test_names_in_any_script_work_as_typed(folder, workbench):
    frame = write_table("臭氧 数据.csv")[["y", "a", "b"]].rename(columns={"y": "UV254去除率(%)"})
    frame.to_csv("臭氧 数据.csv", index=False)
    done = workbench("run", "data.path=臭氧 数据.csv", "data.target=UV254去除率(%)")
    assert load(run_id(done)).target_names == ("UV254去除率(%)",)
    assert len(stored_runs("臭氧 数据")) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "network.hiden=4"],
        ["run", "trainer=trainlm"],
        ["run", "network.hidden=-4"],
        ["run", "data.path=absent.csv"],
        ["run", "seed=1,2"],
        ["run", "--bogus"],
        ["sweep", "dept"],
        ["sweep", "split.val=0.1,0.9"],
        ["sweep", "workers=1,2"],
        ["sweep", "seed=range(2000000)"],
        ["rerun", "0" * 32],
        ["swep"],
    ],
    ids=" ".join,
)
def test_bad_input_gets_one_line_and_stores_nothing(arguments, folder, workbench):
    done = workbench(*arguments, status=2)
    assert len(done.stderr.splitlines()) == 1
    assert not list(folder.iterdir())


def test_hydras_own_flags_work(folder, workbench):
    secret = "tracking.uri=postgresql://me:hunter2@127.0.0.1/db"
    shown = workbench("run", "trainer=gdm", "--cfg", "job", "data.target=去除率(%)", secret).stdout
    config = yaml.safe_load(shown)
    assert (config["trainer"]["momentum"], config["data"]["target"]) == (0.9, "去除率(%)")
    assert "hunter2" not in shown
    assert "trainer: adam, anneal" in workbench("run", "--help").stdout

    (folder / "mine").mkdir()
    (folder / "mine/study.yaml").write_text(
        "defaults: [config, _self_]\nstudy: own\nhydra: {sweeper: {params: {seed: '3,4'}}}\n"
    )
    workbench("run", "network.hidden=2", "-m", "--config-dir", "mine", "-cn", "study")
    assert sorted(stored_runs("own")["seed"]) == ["3", "4"]


def test_continuing_keeps_weights_scaling_and_old_rows_parts(folder, workbench):
    frame = write_table("all.csv", rows=120)
    frame[:80].to_csv("first.csv", index=False)
    frame[::-1].to_csv("all.csv", index=False)
    old = run_id(workbench("run", "data.path=first.csv", "network.hidden=3", "study=s"))
    more = ["data.path=all.csv", "study=s", "init=run", f"init.id={old}"]
    new = run_id(workbench("run", *more, "stop.epochs=0"))
    assert stored_file(new, names.MODEL_FILE) == stored_file(old, names.MODEL_FILE)

    old_rows, new_rows = (
        json.loads(next(folder.rglob(f"split-{digest}.json")).read_text())
        for digest in stored_runs("s")[names.SPLIT_DIGEST]
    )
    for part in ("train", "val", "test"):
        assert {119 - row for row in old_rows[part]} < set(new_rows[part])
    assert stored_runs("s")[names.LABEL].is_unique
    assert "same result" in workbench("rerun", run_id(workbench("run", *more))).stdout


def test_one_network_per_target_equals_separate_runs(folder, workbench):
    frame = write_table("two.csv")
    frame.assign(z=1000 * frame["a"] ** 2).to_csv("two.csv", index=False)
    shared = ["data.path=two.csv", "data.inputs=[a,b]", "network.hidden=3-2"]
    both = run_id(workbench("run", *shared, "data.target=[y,z]", "network.per_target=true"))
    alone = run_id(workbench("run", *shared, "data.target=z"))
    together, apart = (load(run).predict(frame)["predicted_z"] for run in (both, alone))
    np.testing.assert_allclose(together, apart, rtol=1e-6)
    runs = stored_runs("two")
    assert runs["target/2_z/test_mse"][0] == pytest.approx(runs["final/test_mse"][1])
    assert runs["final/weights"][0] == 2 * runs["final/weights"][1]


def test_class_results_match_scikit_learn(folder, workbench):
    from sklearn.metrics import accuracy_score, log_loss

    frame = write_table("t.csv")
    frame["y"] = np.where(frame["y"] > 30, "high", "low")
    frame.to_csv("t.csv", index=False)
    settings = ["data.path=t.csv", "split=none", "split.balance=true", "stop.epochs=1"]
    run = run_id(workbench("run", *settings))
    probabilities = load(run).values({name: frame[name].to_numpy() for name in "ab"})
    guesses = np.array(load(run).classes)[probabilities.argmax(axis=1)]
    (row,) = stored_runs("t").to_dict("records")
    assert row["final/train_accuracy"] == pytest.approx(accuracy_score(frame["y"], guesses))
    assert row["final/train_cross_entropy"] == pytest.approx(log_loss(frame["y"], probabilities))
    history = pd.read_csv(io.BytesIO(stored_file(run, names.HISTORY_FILE)))
    assert {"accuracy/train", "cross_entropy/train", "mu"} < set(history)


def test_rerun_notices_a_difference_and_builds_no_stored_code(folder, workbench):
    write_table("t.csv")
    run = run_id(workbench("run", "data.path=t.csv", "tracking.store_data=false"))
    assert not list(folder.rglob("*.parquet"))
    assert "same result" in workbench("rerun", run).stdout

    config = next(folder.rglob(names.CONFIG_FILE))
    text = config.read_text()
    config.write_text(text.replace("mu: 0.001", "mu: 10.00"))
    assert "different result" in workbench("rerun", run, status=1).stdout
    config.write_text(text.replace("name: lm", "name: lm\n  _target_: os.mkdir"))
    assert "no setting trainer._target_" in workbench("rerun", run, status=2).stderr

    config.write_text(text)
    write_table("t.csv", seed=1)
    assert "has changed" in workbench("rerun", run, status=2).stderr


def test_a_model_refuses_another_unit(folder, workbench):
    frame = write_table("t.csv").round(2)
    for unit in ("kg", "lb"):
        frame.assign(a=frame["a"].astype(str) + f" {unit}").to_csv(f"{unit}.csv", index=False)
    run = run_id(workbench("run", "data.path=kg.csv"))
    assert f"Model: run {run} of kg (2-10-1 lm)" in workbench("predict", "kg", "kg.csv").stderr
    assert (
        "in lb, but the model learnt it in kg"
        in workbench("predict", run, "lb.csv", status=2).stderr
    )


def test_an_ascii_terminal_gets_escapes_and_csv_stays_utf8(folder, workbench):
    write_table("t.csv").rename(columns={"y": "产量"}).to_csv("t.csv", index=False)
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {"env": os.environ | plain, "encoding": "utf-8"}
    assert r"R\xb2" in workbench("run", "data.path=t.csv", **options).stdout
    assert "Report: " in workbench("report", "t", **options).stdout
    assert "predicted_产量" in workbench("predict", "t", "t.csv", **options).stdout


def test_a_run_too_large_for_lm_gets_scg_unless_a_trainer_is_named(folder, workbench):
    large = ["data=surface", "data.rows=4000", "network.hidden=45-45", "stop.epochs=0"]
    assert "uses scg" in workbench("run", *large, "study=open").stderr
    assert "scg" not in workbench("run", *large, "trainer=lm", "study=named").stderr
    workbench("run", *large[:2], "stop.epochs=0", "study=small")
    trainers = [stored_runs(study)["trainer"].item() for study in ("open", "named", "small")]
    assert trainers == ["scg", "lm", "lm"]
