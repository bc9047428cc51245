import io
import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from workbench.analysis.diagnostics.autocorrelation import error_autocorrelation
from workbench.analysis.study import Study
from workbench.data.builtin import BUILT_IN
from workbench.data.forecast.series import as_series
from workbench.data.load import dataset_from_frame
from workbench.data.spec import DataSpec, ForecastSpec, SplitSpec
from workbench.model.backtest import Backtest
from workbench.tracking.store import open_store

QUICK = ("network.hidden=2", "stop.epochs=5")


def shops():
    """Five series with a known input, and no row of its future."""
    draws, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=70)
    frames = []
    for number in range(5):
        price = draws.uniform(1, 2, len(days))
        sold = (number + 1) * (50 - 10 * price + draws.normal(0, 1, len(days)))
        frames.append(pd.DataFrame({"shop": f"<{number}>", "day": days, "price": price, "y": sold}))
    return pd.concat(frames)


@pytest.fixture(scope="module")
def swept(tmp_path_factory, workbench):
    folder = tmp_path_factory.mktemp("swept")
    lags = ("forecast.horizon=7", "forecast.lags=1,3")
    workbench("sweep", "data=demand", "study=s", *lags, *QUICK, cwd=folder)
    return folder


def drawn(folder):
    return {path.stem for path in (folder / "figures").iterdir()}


def test_the_forecast_is_that_of_predict(swept, workbench):
    pd.DataFrame(BUILT_IN["demand"].columns()).to_csv(swept / "demand.csv", index=False)
    printed = workbench("predict", "s", "demand.csv", cwd=swept).stdout
    predicted = pd.read_csv(io.StringIO(printed)).dropna(subset="predicted_demand")
    listed = pd.read_csv(swept / "reports/s/tables/forecast.csv")
    assert listed["date"].tolist() == [f"2024-01-0{day}" for day in range(1, 8)]
    pd.testing.assert_frame_equal(listed, predicted[listed.columns])


def test_the_errors_by_step_are_the_verdicts(swept):
    findings = json.loads((swept / "reports/s/findings.json").read_text(encoding="utf-8"))
    steps = pd.read_csv(swept / "reports/s/tables/forecast-steps.csv", encoding="utf-8-sig")
    naive = [score["value"] for score in findings["baselines"] if score["name"] == "naive"]
    assert steps["Step"].tolist() == list(range(1, 8))
    assert_allclose(steps["RMSE"], [score["value"] for score in findings["estimates"]])
    assert_allclose(steps["Naive RMSE"], naive)


def test_the_name_mse_is_never_given_to_a_scaled_curve(swept):
    with chdir(swept), open_store(None) as store:
        study = Study("s", store)
        history = next(study.histories(study.runs["run_id"].tolist()))
    assert "one_step_loss/val" in history and not history.filter(like="mse").size
    assert not study.runs.filter(like="_r2").size
    figures = drawn(swept / "reports/s")
    assert {"forecast", "forecast-backtests", "forecast-autocorrelation"} < figures
    assert not any(name.startswith("curves") for name in figures)
    chart = (swept / "reports/s/figures/model-training.svg").read_text(encoding="utf-8")
    assert "One-step loss" in chart and "MSE" not in chart


def test_the_answer_says_what_future_it_was_given(swept):
    page = (swept / "reports/s/report.md").read_text(encoding="utf-8")
    assert "given the true future of temperature, the model beats" in page


def test_a_goal_is_refused(workbench, folder):
    done = workbench("run", "data=demand", "forecast.horizon=7", "stop.goal=1", status=2)
    assert "stop.goal does not apply to a forecast" in done.stderr


def test_without_future_inputs_a_backtest_stands_in(workbench, folder):
    shops().to_csv("shops.csv", index=False)
    settings = ("forecast.horizon=1", "forecast.series=shop", "tracking.store_data=false")
    workbench("sweep", "data.path=shops.csv", *settings, *QUICK)
    page = (folder / "reports/shops/index.html").read_text(encoding="utf-8")
    assert "needs the future values of price" in page and "The latest backtest" in page
    assert "Of 5 series, 4 are drawn" in page and "&lt;3&gt;" in page
    (stored,) = (folder / "mlruns").rglob("index.html")
    assert not {"forecast", "forecast-backtests"} & drawn(stored.parent)


def with_errors(errors, origins):
    """Of one step, for series that are as long as the rows of `errors`."""
    count, length = errors.shape
    values = np.random.default_rng(0).normal(size=errors.size)
    frame = pd.DataFrame({"name": np.repeat(list("abc"[:count]), length), "y": values})
    dataset = dataset_from_frame(frame, DataSpec(), "t", {"name": "forecast.series"}, True)
    dataset = as_series(dataset, ForecastSpec(1, series="name"), SplitSpec("block"))
    return Backtest(dataset, origins, (values + errors.ravel())[origins + 1, None])


def test_autocorrelation_from_a_sample_of_origins_of_unlike_series():
    draws = np.random.default_rng(1)
    errors = lfilter([1], [1, -0.7], draws.normal(size=(2, 3000))) * [[1], [1000]] + [[50], [0]]
    origins = np.flatnonzero((draws.random(6000) < 0.5) & (np.arange(6000) % 3000 < 2999))
    found = error_autocorrelation(with_errors(errors, origins), 4)
    assert_allclose(found.values, 0.7**found.lags, atol=0.07)


def test_independent_errors_leave_the_limits_at_one_lag_in_twenty():
    errors = np.random.default_rng(2).normal(size=(1, 2000))
    origins = np.sort(np.random.default_rng(3).permutation(1999)[:700])
    found = error_autocorrelation(with_errors(errors, origins), 600)
    assert 0.025 < np.mean(np.abs(found.values) > found.limits) < 0.08
