"""Tables that invite a rosy or a wrong answer, through the commands."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as api
from benchmarks.honesty import families
from tests.studies import stored_runs, write_table
from workbench.analysis.study import Study
from workbench.cli.main import COMMANDS
from workbench.errors import InputError
from workbench.run import names
from workbench.sweeps.stored_run import read_run
from workbench.tracking.store import open_store

QUICK = ("fit.effort=0.1", "workers=1")


@pytest.fixture
def command(folder, capsys):
    """Runs a command in this process, and gives all that it printed."""

    def run(name, *arguments):
        assert name in COMMANDS
        assert __import__(f"workbench.cli.{name}", fromlist=["main"]).main(list(arguments)) == 0
        printed = capsys.readouterr()
        return printed.err + printed.out

    return run


def findings(study="t"):
    with open_store(None) as store:
        return Study(study, store).findings


def cautions(study="t"):
    return {note.kind: note for note in findings(study).cautions}


def rmse(predicted, target="y"):
    return np.sqrt(np.mean((predicted[f"predicted_{target}"] - predicted[target]) ** 2))


def holds(following, within=1.6):
    """The study's estimate and interval, against the rows that come next."""
    predicted = api.load("t").predict(following)
    covered = predicted["y"].between(predicted["lower_y"], predicted["upper_y"]).mean()
    return 1 / within < rmse(predicted) / findings().estimates[0].value < within and covered > 0.75


def test_exact_replicates(command):
    known, following = families.independent(np.random.default_rng(0))
    known[:30].loc[np.repeat(range(30), 5)].to_csv("t.csv", index=False)
    said = command("fit", "t.csv", *QUICK)
    assert "150 rows hold 30 different sets of inputs" in said
    assert holds(following)
    written = json.loads(Path("reports/t/findings.json").read_text())
    assert (written["holds_for"], written["beats_guessing"]) == ("new groups", True)
    assert written["evidence"]["units"] == 30
    assert [baseline["name"] for baseline in written["baselines"]] == [
        "guessing",
        "linear regression",
        "quadratic",
        "Gaussian process",
        "support vectors",
        "boosted trees",
    ]
    assert written["chosen"]["run_id"] in set(stored_runs("t")["run_id"])


@pytest.mark.parametrize("given", [False, True])
def test_diagnoses_shuffled_among_patients(command, given):
    known, _ = families.subjects(np.random.default_rng(0), classes=True, signal=0)
    part = np.where(known["patient_id"] < "P030", "train", "test")
    known.assign(set=part).to_csv("t.csv", index=False)
    split = ["split=given", "split.column=set"] * given
    said = command("fit", "t.csv", *QUICK, *split, "--no-report")
    assert "40 groups by patient_id" in said
    assert "Nothing beats the commonest class" in said
    accuracy, balanced = findings().estimates
    assert (
        accuracy.low < findings().baselines[0].value < accuracy.high
        and accuracy.high - accuracy.low > 0.2
    )
    assert balanced.metric == "balanced_accuracy"


def test_a_sweep_on_repeated_noise_claims_nothing(command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30, 4)), columns=[*"abcy"]).loc[np.repeat(range(30), 4)]
    frame.assign(y=frame["y"] + rng.normal(0, 0.3, 120)).to_csv("t.csv", index=False)
    said = command("sweep", "data.path=t.csv", "seed=range(5)", "workers=1")
    assert "not shown to beat guessing" in said
    assert "generalises" not in said


def test_daily_demand_is_tested_on_later_dates_and_not_extrapolated(command):
    rng, day = np.random.default_rng(0), np.arange(1095)
    heat = 15 - 10 * np.cos(2 * np.pi * day / 365.25) + rng.normal(0, 3, len(day))
    y = 900 + 0.03 * day + 5 * heat + 40 * (day % 7 > 4) + rng.normal(0, 15, len(day))
    frame = pd.DataFrame(
        {"date": pd.date_range("2021-01-04", periods=len(day)), "heat": heat, "y": y}
    )
    frame[:730][::-1].to_csv("t.csv", index=False)
    said = command("fit", "t.csv", *QUICK)
    assert "sees its weekday and season instead" in said
    assert re.search(r"It covers \d+% of the 110 test rows", said)
    assert (findings().holds_for, findings().beats_guessing) == ("later dates", True)
    assert holds(frame[730:], within=1.4)
    assert not api.load("t").predict(frame[730:])["warning"].str.contains("date").any()
    trial = stored_runs("t")["run_id"].iloc[0]
    assert "same result" in command("rerun", trial)


def test_hourly_load_in_a_sweep_of_rolling_folds(command):
    rng, hour = np.random.default_rng(0), np.arange(24 * 56)
    y = np.sin(2 * np.pi * hour / 24) + 0.5 * (hour // 24 % 7 > 4) + rng.normal(0, 0.1, len(hour))
    frame = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=len(hour), freq="h"), "y": y})
    frame.to_csv("t.csv", index=False)
    folds = ("split=rolling", "split.fold=range(5)", "seed=range(3)", "stop.epochs=30")
    said = command("sweep", "data.path=t.csv", "network.hidden=0,3", *folds, "workers=1")
    assert "generalises" in said
    chosen = stored_runs("t").set_index("run_id").loc[findings().chosen.run_id]
    assert (chosen["split.fold"], chosen["split.time"]) == ("4", "time")


def test_an_interval_that_misses_the_test_rows_says_so_for_its_target(command, few_candidates):
    frame = write_table("t.csv", rows=200).assign(
        z=lambda f: f["a"] + np.sin(np.arange(200.0) ** 2)
    )
    frame.loc[170:, "z"] += 3
    frame.to_csv("t.csv", index=False)
    said = command("fit", "t.csv", "data.target=[y,z]", "split=block", *QUICK, "--no-report")
    assert cautions()["interval_misses"].columns == ("z",)
    assert "interval for z misses" in said
    assert [score.target for score in findings().estimates] == ["y", "z"]


@pytest.mark.parametrize("name", ["fit", "sweep"])
def test_series_that_share_their_errors_also_get_the_error_on_stretches(
    command, few_candidates, name
):
    rng = np.random.default_rng(0)
    settings = np.repeat(rng.uniform(-1, 1, (16, 2)), 10, axis=0)
    dose, own = np.tile(np.arange(10.0), 16), np.repeat(rng.normal(size=16), 10)
    frame = pd.DataFrame(settings, columns=["a", "b"]).assign(dose=dose, y=dose / 3 + own)
    frame.assign(y=frame["y"] + rng.normal(0, 0.05, 160)).to_csv("t.csv", index=False)
    arguments = ["t.csv", *QUICK] if name == "fit" else ["data.path=t.csv", "workers=1"]
    command(name, *arguments, "--no-report")
    on_stretches = float(re.search(r"RMSE is ([\d.]+)", cautions()["shared_errors"].text)[1])
    assert on_stretches > 0.8


def test_a_continued_run_is_never_tested_on_rows_that_an_ancestor_learnt(command):
    frame, trained, start = write_table("t.csv", rows=120), set(), []
    for rows in (frame[:60], frame[60:], frame):
        rows.to_csv("t.csv", index=False)
        run_id = re.search(r"Run (\w{32})", command("run", "data.path=t.csv", *start))[1]
        with open_store(None) as store:
            split = read_run(store, run_id).split
        assert len(split.test) and trained.isdisjoint(rows.index[split.test])
        trained |= {*rows.index[split.train], *rows.index[split.val]}
        start = ["init=run", f"init.id={run_id}"]


def test_class_outputs_are_compared_as_probabilities(command):
    outputs = "network.output=purelin,logsig,tansig"
    command(
        "sweep",
        "data=iris",
        "network.hidden=4",
        outputs,
        "seed=range(5)",
        "workers=1",
        "--no-report",
    )
    assert max(entry.estimate.value for entry in findings("iris").rankings[0].entries) < 0.06


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.92, 0.08]])
def test_random_labels_do_not_generalise(command, shares):
    rng = np.random.default_rng(0)
    labels = rng.choice([*"pqrs"][: len(shares)], 400, p=shares)
    pd.DataFrame(rng.normal(size=(400, 3)), columns=[*"abc"]).assign(y=labels).to_csv(
        "t.csv", index=False
    )
    assert "generalises" not in command("sweep", "data.path=t.csv", "seed=range(5)", "workers=1")
    assert not findings().beats_guessing


def test_three_test_rows_show_nothing_and_the_numbers_are_the_chosen_models(command):
    said = command("sweep", "data=ozone", "network.hidden=2,3", "seed=range(5)", "workers=1")
    assert "Too few rows were held out (3)" in said
    found = findings("ozone")
    chosen = stored_runs("ozone").set_index("run_id").loc[found.chosen.run_id]
    assert found.estimates[0].value == pytest.approx(chosen["final/test_rmse"])
    ranking, results = (
        pd.read_csv(f"reports/ozone/tables/{n}.csv") for n in ("ranking", "results")
    )
    assert ranking["Validation MSE"].tolist() == results["Validation MSE"].tolist()


def test_plain_regression_is_the_same_whatever_the_leader_transforms(command):
    scores = []
    for study, transform in (("a", "transform.inputs=none"), ("b", "transform.pca=1")):
        command("sweep", "data=diabetes", f"study={study}", transform, "workers=1", "--no-report")
        scores.append(
            (findings(study).baselines[1].value, findings(study).rankings[0].baseline.value)
        )
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize(("column", "factor"), [("y", 100), ("x2", 1000)])
def test_one_mistyped_cell_is_named_and_ruins_nothing(command, column, factor):
    known, following = families.independent(np.random.default_rng(0))
    known.loc[20, column] *= factor
    known.to_csv("t.csv", index=False)
    said = command("fit", "t.csv", *QUICK, "--no-report")
    assert (cautions()["mistyped"].rows, cautions()["mistyped"].columns) == ((22,), (column,))
    assert "generalises" in said
    assert re.search(r"linear regression, RMSE [\d.]+ \(clearly worse\)", said)
    assert rmse(api.load("t").predict(following)) < 0.26
    assert holds(following, within=1.3)
    assert not Path("reports/t/tables/model-predictions.csv").exists()


def test_a_flat_model_is_called_that_and_gets_no_curves(command, few_candidates):
    pd.DataFrame({"a": [*range(20)] * 2, "y": [*"p" * 20, *"q" * 20]}).to_csv("t.csv", index=False)
    assert "The model is flat" in command("fit", "t.csv", *QUICK)
    drawn = {file.stem for file in Path("reports/t/figures").iterdir()}
    assert drawn.isdisjoint({"model-roc", "model-response"})
    assert findings().search.single is None


def test_an_untrained_network_is_called_that(command):
    write_table("t.csv")
    assert "untrained" in command("run", "data.path=t.csv", "trainer=gd", "trainer.learning_rate=9")


def test_a_sum_of_inputs_opens_the_verdict(command):
    frame = write_table("t.csv").round(1)
    frame.assign(y=frame["a"] + frame["b"]).round(1).to_csv("t.csv", index=False)
    assert (
        api.sweep(data="t.csv", report=True, quiet=True).attrs["verdict"][0].startswith("y = a + b")
    )


def test_several_targets_each_get_their_rmse(command):
    said = command("run", "data=diabetes", "data.target=[bmi,progression]")
    (run,) = stored_runs("diabetes").to_dict("records")
    errors = [np.sqrt(run[f"target/{key}/test_mse"]) for key in ("1_bmi", "2_progression")]
    printed = re.search(r"^test .* ([\d.]+) +([\d.]+)$", said, re.MULTILINE).groups()
    assert list(map(float, printed)) == pytest.approx(errors, rel=1e-3)


def test_fit_takes_typed_defaults_at_their_word(command):
    for setting in ("trainer=lm", "network.hidden=10", "scale=minmax"):
        with pytest.raises(InputError, match="fit chooses"):
            command("fit", "ozone", setting)
    command("fit", "ozone", "transform.inputs=none", *QUICK, "--no-report")
    runs = stored_runs("ozone")
    assert set(runs.loc[runs[names.ROLE] == names.TRAINING, "transform.inputs"]) == {"none"}


def test_the_estimators_take_groups(few_candidates):
    known, _ = families.subjects(np.random.default_rng(0), signal=0)
    X, patients = known.filter(like="x").to_numpy(), known["patient_id"].to_numpy()
    search = api.AutoRegressor(0.1, workers=1).fit(X, known["y"], groups=patients)
    assert (search.findings_["holds_for"], search.findings_["beats_guessing"]) == (
        "new groups",
        False,
    )
    network = api.Regressor(3).fit(X, known["y"], groups=patients)
    assert network.results_["final/val_rows"] % 5 == 0
    assert network.predict(X).shape == (200,)
    with pytest.raises(InputError, match="X has 200 rows and groups has 3"):
        api.Regressor().fit(X, known["y"], groups=[1, 2, 3])


def test_the_next_steps_of_a_verdict_run_as_printed(command, few_candidates):
    known, _ = families.independent(np.random.default_rng(0))
    known[:40].rename(columns={"y": "-it's $y"}).to_csv("my table.csv", index=False)
    said = command("fit", "my table.csv", *QUICK, "--no-report")
    steps = [shlex.split(line) for line in re.findall(r":  workbench (.*)", said)]
    assert {step[0] for step in steps} == {"predict", "optimize", "export"}
    for step in steps:
        command(*("my table.csv" if word == "FILE" else word for word in step))
    assert "-it's $y" in Path("equation.txt").read_text(encoding="utf-8")
