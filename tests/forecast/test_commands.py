"""Forecasts through the commands, and what their verdicts say."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.forecast.made_up import driven, fitted, seasonal, shops
from workbench import AutoRegressor, runs
from workbench.errors import InputError
from workbench.report.verdict import verdict

QUICK = ("trainer=br", "stop.epochs=10", "workers=1")


def test_fit_predict_and_resume(workbench, folder):
    whole = seasonal(84)
    whole[:66].to_csv("sales.csv", index=False)
    command = ("fit", "sales.csv", "forecast.horizon=6", "workers=1")
    said = workbench(*command).stdout
    assert said.startswith("The model beats the naive and the seasonal naive forecast: expect")
    (file,) = folder.glob("reports/*/findings.json")
    findings = json.loads(file.read_text(encoding="utf-8"))
    for key, repeats in {"estimates": 1, "baselines": 2, "intervals": 1}.items():
        assert [entry["step"] for entry in findings[key]] == [1, 2, 3, 4, 5, 6] * repeats
    assert all(e["low"] < e["value"] < e["high"] for e in findings["estimates"])

    whole[30:78].to_csv("newer.csv", index=False)
    for table, start in ("sales.csv", 66), ("newer.csv", 78):
        rows = pd.read_csv(io.StringIO(workbench("predict", "sales", table).stdout))
        truth = whole[start : start + 6]
        assert rows.time.tolist() == truth.time.astype(str).tolist()
        assert rows.predicted_y.tolist() == pytest.approx(truth.y.tolist(), abs=2)
        assert rows.predicted_y.between(rows.lower_y, rows.upper_y, "neither").all()

    again = workbench(*command, "--no-report")
    assert "trained" not in again.stderr and again.stdout.splitlines()[0] == said.splitlines()[0]
    assert "no settings to choose" in workbench("suggest", "sales", status=2).stderr


def test_lags_are_swept_and_horizons_are_ranked_apart(workbench, folder):
    shops().to_csv("shops.csv", index=False)
    common = ("data.path=shops.csv", "forecast.series=shop", "forecast.seasons=1", *QUICK)
    sweep = ("sweep", "--no-report", *common, "network.hidden=0", "seed=0,1,2")
    workbench(*sweep, "forecast.horizon=3", "forecast.lags=1,[1,2,12]")
    stored = runs("shops")
    errors = stored.groupby("forecast.lags")["final/val_mse"].mean()
    assert errors["[1, 2, 12]"] < errors["[1]"] / 4
    assert stored["workbench.split_digest"].nunique() == 1
    workbench("rerun", stored.run_id.iloc[0])

    workbench(*sweep, "forecast.horizon=6", "forecast.lags=2")
    report = workbench("report", "shops").stdout
    assert "Horizon 3:" in report and "Horizon 6:" in report and "lags 1, 2 and 12" in report


def test_a_sweep_of_horizons_chooses_the_longest_and_says_so(workbench, folder, no_figures):
    table = seasonal()
    table.loc[[30, 31, 93, 94, 95], "y"] = np.nan
    table.to_csv("gaps.csv", index=False)
    axes = ("forecast.horizon=6,12", "forecast.lags=2,3", "network.hidden=0")
    done = workbench("sweep", "data.path=gaps.csv", *axes, *QUICK)
    assert "up to 12 months ahead" in done.stdout and "is for the longest" in done.stdout
    assert "Only to forecast: 3 rows" in done.stderr and "no value at 2 times" in done.stderr
    assert "Left out" not in done.stderr and "from lags" not in done.stderr
    assert "a forecast has none" in workbench("report", "--hold", "y=1", status=2).stderr


def test_a_series_in_one_row_points_to_the_setting_that_reads_it(workbench, folder):
    (folder / "row.txt").write_text(" ".join(f"{value:.2f}" for value in seasonal().y))
    run = ("run", "data.path=row.txt", "forecast.horizon=2", "network.hidden=0", *QUICK)
    assert "data.variables=rows" in workbench(*run, status=2).stderr
    assert "96 values" in workbench(*run, "data.variables=rows").stderr


def test_one_column_points_to_the_horizon_and_keeps_its_blank_lines(workbench, folder):
    lines = [f"{value:.2f}" for value in seasonal(noise=0.1).y]
    lines[30] = lines[50] = ""
    (folder / "one.csv").write_text("\n".join(["y", *lines]))
    assert "set forecast.horizon" in workbench("run", "data.path=one.csv", status=2).stderr
    done = workbench("run", "data.path=one.csv", "forecast.horizon=2", "network.hidden=0", *QUICK)
    assert "no value at 2 times" in done.stderr and "a season of 12 steps" in done.stderr
    rows = pd.read_csv(io.StringIO(workbench("predict", "one", "one.csv").stdout))
    assert rows.predicted_y.tolist() == pytest.approx(seasonal(98).y[96:].tolist(), abs=1.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["forecast.lags=3"], "forecast.lags needs forecast.horizon"),
        (["forecast.horizon=0"], "forecast.horizon needs a value from 1 to 5,000"),
        (["forecast.horizon=3", "forecast.lags=[500]"], "reaches back 500 steps"),
        (["forecast.horizon=3", "split=kfold"], "tested on later times, which split=kfold"),
        (["forecast.horizon=3", "split.balance=true"], "split.balance needs classes"),
        (["forecast.horizon=3", "forecast.past_only=hat"], "no column named hat"),
        (["forecast.horizon=3", "data.target=[y,rain]"], "A forecast has one target"),
        (["forecast.horizon=3", "report.hold=heat=1"], "a forecast has none"),
        (["forecast.horizon=80"], "too short for forecast.horizon=80"),
    ],
)
@pytest.mark.parametrize("command", ["run", "fit"])
def test_bad_settings_get_one_message_and_store_nothing(workbench, folder, command, words, message):
    driven().to_csv("table.csv", index=False)
    assert message in workbench(command, "data.path=table.csv", *words, status=2).stderr
    assert [path.name for path in folder.iterdir()] == ["table.csv"]


def test_an_estimator_points_to_the_commands():
    with pytest.raises(InputError, match="cannot forecast"):
        AutoRegressor(settings={"forecast.horizon": 2}).fit(np.eye(30), np.arange(30.0))


def test_the_verdict_names_the_input_whose_future_it_relies_on():
    frame = driven(80).assign(rain=np.random.default_rng(5).normal(size=80))
    findings = fitted(frame, 2).findings()
    (caution,) = (note for note in findings.cautions if note.kind == "future_inputs")
    assert caution.columns == ("heat",) and caution.text in verdict(findings).cautions


def test_beating_the_naive_forecast_on_noise_comes_with_a_caution():
    findings = fitted(pd.DataFrame({"y": np.random.default_rng(0).normal(size=90)}), 2).findings()
    assert [note.kind for note in findings.cautions] == ["no_pattern"]


def test_random_walks_are_not_claimed_to_be_beaten():
    answers = []
    for seed in range(10):
        walk = 100 + np.random.default_rng(seed).normal(size=60).cumsum()
        findings = fitted(
            pd.DataFrame({"y": walk}), 2, {"split": "rolling", "split.folds": 2}
        ).findings()
        answers.append((findings.beats_guessing, "model beats" in verdict(findings).answer))
    assert answers.count((False, False)) >= 9


def test_networks_take_over_where_the_series_is_not_linear():
    values = [0.3, 0.2]
    for _ in range(300):  # Hénon's map
        values.append(1 - 1.4 * values[-1] ** 2 + 0.3 * values[-2])
    found = fitted(pd.DataFrame({"y": values}), 2, {"split": "rolling", "split.folds": 3})
    assert all(job.setup.spec.network.hidden for job in found.jobs)
    assert found.findings().errors["test"][0].value < 0.05 * np.std(values)
