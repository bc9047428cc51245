"""What a forecast learns and puts out, against answers that are known or worked by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.forecast.made_up import driven, seasonal, shops, trained
from workbench.analysis.forecast_assessment import Backtests
from workbench.analysis.forecast_baselines import repeated
from workbench.data.forecast.seasons import undated_seasons
from workbench.errors import InputError
from workbench.model.backtest import Backtest, backtests, fit_bands
from workbench.model.ensemble import model_to_json
from workbench.model.file import model_from_json
from workbench.run import names

PLAIN = {"forecast.seasons": 1, "forecast.changes": False, "trainer": "lm", "split": "none"}


def test_a_linear_network_forecasts_as_least_squares_on_its_lags_does():
    values = seasonal(80).y.to_numpy()
    design = np.column_stack([values[2:-1], values[:-3], np.ones(77)])
    first, third, constant = np.linalg.lstsq(design, values[3:])[0]
    path = list(values)
    for _ in range(6):
        path.append(first * path[-1] + third * path[-3] + constant)
    frame = pd.DataFrame({"y": values})
    model = trained(frame, 6, PLAIN | {"forecast.lags": (1, 3)})[0]
    assert model.predict(frame).predicted_y.tolist() == pytest.approx(path[80:], abs=1e-4)


def test_a_run_s_errors_are_those_of_predict_from_each_test_origin():
    frame = seasonal(60)
    model, _, split, record = trained(frame, 3)
    errors = [
        model.predict(frame[:row]).predicted_y.to_numpy()[: 60 - row] - frame.y[row : row + 3]
        for row in split.test
    ]
    expected = np.square(np.concatenate(errors)).mean()
    assert record.results[names.result("mse", "test")] == pytest.approx(expected)


def test_the_baselines_repeat_the_last_value_and_the_last_season():
    frame = pd.DataFrame({"y": np.arange(40.0) ** 2})
    frame.loc[19, "y"] = np.nan
    dataset, origins = trained(frame, 3)[1], np.array([19, 20])
    assert np.sqrt(repeated(dataset, origins, 2, 1).values).tolist() == [[18, 18], [20, 20]]
    assert np.sqrt(repeated(dataset, origins, 4, 3).values)[1].tolist() == [18, 16, 20, 18]


def test_a_past_only_input_helps_only_as_far_as_it_leads():
    model, dataset, split, _ = trained(driven(300), 4, {"forecast.past_only": "rain"})
    test = backtests(model, dataset, split)["test"]
    errors = np.sqrt(np.square(test.errors).sum(axis=0) / test.known.sum(axis=0))
    assert errors[:2].max() < 0.5
    assert 1.5 < errors[2:].min() < errors.max() < 2.7


def test_an_empty_word_means_no_event():
    random = np.random.default_rng(0)
    events = random.choice(np.array(["fair", "strike", None]), 200, p=[0.1, 0.1, 0.8])
    events[-3:] = ["fair", None, "strike"]
    values = 20 + 9.0 * (events == "fair") - 6 * (events == "strike") + random.normal(0, 0.3, 200)
    frame = pd.DataFrame({"event": events, "y": values})
    table = frame.assign(day=np.arange(200), y=frame.y[:197])[["day", "event", "y"]]
    forecast = trained(table, 3)[0].predict(table).predicted_y
    assert forecast.tolist() == pytest.approx([29, 20, 14], abs=1)


def test_each_series_is_forecast_at_its_own_size_and_an_unseen_one_is_flagged():
    whole = shops(66)
    known = whole[whole.time < "2015"]
    model = trained(known, 6, {"forecast.series": "shop", "split.test": 0})[0]
    rows = model.predict(pd.concat([known, known[:60].assign(shop="west")]))
    truth = whole[whole.time >= "2015"]
    assert rows.shop.tolist() == [*truth.shop, *["west"] * 6]
    assert rows.predicted_y[:12].tolist() == pytest.approx(truth.y.tolist(), rel=0.04)
    widths = (rows.upper_y - rows.lower_y).to_numpy()
    assert 30 < widths[6] / widths[0] < 300
    assert rows.warning.tolist() == [""] * 12 + ["unseen series"] * 6
    assert set(model.predict(known[-3:]).warning) == {"short history"}


def test_a_history_that_changes_the_forecast_is_flagged():
    whole = seasonal(130)
    model = trained(whole, 3)[0]
    usual, flagged = model.predict(whole).predicted_y.tolist(), []
    for rows in 14, 40, 71, 72, 100:
        own = model.predict(whole[-rows:])
        flagged.append(set(own.warning) == {"short history"})
        assert flagged[-1] == (own.predicted_y.tolist() != pytest.approx(usual, rel=1e-12))
    assert flagged == [True, True, True, False, False]
    assert not any(trained(whole[:40], 3)[0].predict(whole[:40]).warning)


@pytest.mark.parametrize("periods", [[12], [7], [50], [24, 168], []])
def test_seasons_are_found_without_dates(periods):
    ticks, noise = np.arange(900), np.random.default_rng(1).normal(size=900)
    cycles = sum((ticks % period < period / 3) * 6.0 for period in periods)
    assert undated_seasons(cycles + 0.1 * noise.cumsum() + 0.5 * noise) == periods


def test_undated_history_may_start_anywhere_in_its_season():
    frame = seasonal(130)[["y"]]
    model = trained(frame[:96], 6)[0]
    forecast = model.predict(frame[41:124]).predicted_y
    assert forecast.tolist() == pytest.approx(frame.y[124:].tolist(), abs=2)


def test_special_days_are_learnt_and_none_is_made_up():
    frame = seasonal(5 * 365, 7, "D", start="2015-01-01")
    assert trained(frame, 3)[0].forecast["scalings"][""]["holidays"] == []
    days = frame.time.dt
    fourth_thursday = (days.month == 11) & (days.day_of_week == 3) & days.day.between(22, 28)
    frame.loc[fourth_thursday, "y"] -= 20
    row = frame.index[fourth_thursday][-1]
    forecast = trained(frame, 3)[0].predict(frame[: row - 1]).predicted_y
    assert forecast.tolist() == pytest.approx(frame.y[row - 1 : row + 2].tolist(), abs=2.5)


@pytest.mark.parametrize("values", [np.arange(40.0) * 2 + 5, np.tile([1.0, 5, 2, 0], 10)])
def test_a_series_without_noise_goes_on_exactly(values):
    frame = pd.DataFrame({"y": values})
    forecast = trained(frame[:36], 4)[0].predict(frame[:36]).predicted_y
    assert forecast.tolist() == pytest.approx(values[36:].tolist(), abs=1e-3)


def test_a_logarithm_follows_a_series_far_below_its_training_range():
    frame = pd.DataFrame({"y": 1000 * 0.9 ** np.arange(83.0)})
    model = trained(frame[:40], 3, {"transform.target": "log"})[0]
    assert model.predict(frame[:80]).predicted_y.tolist() == pytest.approx(frame.y[80:].tolist())


def test_stored_backtests_come_back_whole_and_do_not_hold_the_series():
    frame = seasonal().assign(y=lambda own: own.y.drop([70, 71, 90]) + 1000)
    model, dataset, split, _ = trained(frame, 4)
    made = Backtests(*backtests(model, dataset, split, ["val", "test"]).values())
    assert np.abs(json.loads(made.to_json())["test"][1]).max() < 50
    assert Backtests.from_json(made.to_json(), dataset).all.values == pytest.approx(made.all.values)


def test_bands_are_those_of_a_random_walk_in_theory():
    walk = np.random.default_rng(0).normal(size=6000).cumsum()
    dataset = trained(pd.DataFrame({"y": walk}), 9)[1]
    test = repeated(dataset, np.arange(5990), 9, 1)
    lower, upper = test.ends(fit_bands(test))
    assert (upper - lower)[0] / 2 == pytest.approx(1.645 * np.sqrt(np.arange(1, 10)), rel=0.06)


def test_bands_widen_with_the_level_where_the_errors_do():
    level = np.geomspace(1, 1000, 400)
    values = level * np.exp(0.1 * np.random.default_rng(0).normal(size=400))
    test = Backtest(trained(pd.DataFrame({"y": values}), 1)[1], np.arange(399), level[1:, None])
    lower, upper = test.ends(fit_bands(test))
    inside = (lower <= test.actual) & (test.actual <= upper)
    assert [inside[:200].mean(), inside[200:].mean()] == pytest.approx([0.9, 0.9], abs=0.05)


@pytest.fixture(scope="module")
def with_inputs():
    frame = driven(300)
    return frame, trained(frame, 3, {"forecast.past_only": "rain"})[0]


def test_rows_past_the_horizon_and_strange_inputs_are_flagged(with_inputs):
    frame, model = with_inputs
    table = frame.assign(y=frame.y[:296], rain=frame.rain[:296])
    table.loc[297, "heat"] = 40
    rows = model.predict(table)
    assert rows.warning.tolist() == ["", "outside the training range: heat", "", "past the horizon"]
    assert rows.predicted_y.isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f, "needs the future values of heat. Add up to 3 rows"),
        (lambda f: f.assign(y=f.y[:297], heat=f.heat.drop(298)), "'heat' is empty in row 299,"),
        (lambda f: f.assign(y=f.y[:297])[294:], "looks back [0-9]+ steps, but 'y' has 3"),
    ],
)
def test_what_predict_lacks_is_named(with_inputs, change, message):
    frame, model = with_inputs
    with pytest.raises(InputError, match=message):
        model.predict(change(frame))


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["forecast"].update(horizon=0),
        lambda model: model["forecast"]["features"].pop(),
        lambda model: model["forecast"]["features"][0].update(lags=[0]),
        lambda model: model["forecast"]["clock"].update(step=0),
        lambda model: model["forecast"]["effects"]["heat"]["knots"].reverse(),
        lambda model: model["bands"]["half_widths"].pop(),
        lambda model: model.pop("forecast"),
    ],
)
def test_a_damaged_model_file_is_refused(with_inputs, damage):
    document = json.loads(model_to_json(with_inputs[1]))
    damage(document)
    with pytest.raises(InputError, match="is not a usable model"):
        model_from_json(json.dumps(document).encode())
