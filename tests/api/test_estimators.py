import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tests.studies import write_table
from workbench import Classifier, Regressor, load, sweep


@pytest.mark.parametrize("estimator", [Regressor(), Classifier()], ids=repr)
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_works_in_a_pipeline_under_a_grid_search():
    X, y = load_iris(return_X_y=True)
    grid = {"classifier__hidden": [0, 3, (3, 2)], "classifier__epochs": [0, 50]}
    search = GridSearchCV(make_pipeline(StandardScaler(), Classifier()), grid, cv=3).fit(X, y)
    assert search.best_params_["classifier__epochs"] == 50
    assert search.best_score_ > 0.9


def test_a_frame_may_hold_words_and_gaps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(size=60), "kind": rng.choice(["p", "q"], 60)})
    y = 2 * X["x"] + 5 * (X["kind"] == "q")
    regressor = Regressor(0).fit(X, y)
    new = pd.DataFrame({"x": [0.5, 0.5, np.nan], "kind": ["p", "q", "p"]})
    predicted = regressor.predict(new)
    np.testing.assert_allclose(predicted[:2], [1, 6], atol=1e-6)
    assert 0.6 < predicted[2] < 1.4


def test_gives_the_same_network_as_a_sweep(folder):
    frame = write_table("t.csv")
    regressor = Regressor("4-2", seed=3).fit(frame[["a", "b"]], frame["y"])
    (run,) = sweep("network.hidden=4-2", "split.test=0", seed=3, data="t.csv")["run_id"]
    expected = load(run).predict(frame)["predicted_y"]
    np.testing.assert_array_equal(regressor.predict(frame[["a", "b"]]), expected)
    assert regressor.history_["mse/val"].min() == pytest.approx(regressor.results_["final/val_mse"])


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_true_and_false_count_as_one_and_zero(dtype):
    numbers = pd.DataFrame({"a": np.arange(20.0) ** 2, "ok": [1, 0] * 10})
    flags = numbers.astype({"ok": bool}).astype({"ok": dtype})
    y = numbers["a"] + 30 * numbers["ok"]
    fitted = Regressor(hidden=0).fit(flags, y)
    np.testing.assert_allclose(fitted.predict(flags), y, atol=1e-3)
    np.testing.assert_array_equal(fitted.predict(numbers), fitted.predict(flags))


def test_predicting_a_file_warns_of_rows_left_out(folder):
    frame = write_table("t.csv")
    model = Regressor(epochs=1).fit(frame[["a", "b"]], frame["y"]).model_
    (folder / "new.csv").write_text("a,b\n1,2\n0,5\n2,1\nTotal,8\n")
    with pytest.warns(UserWarning, match="Left out row 5: totals"):
        assert len(model.predict("new.csv")) == 3
