import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1, make_moons

from workbench.analysis.baseline import Lesson
from workbench.analysis.learners import further_predictions
from workbench.analysis.replicates import pure_errors
from workbench.data.table import Dataset, make_table


def predictions(X, y, known, classes=False):
    X = (X - X[:known].mean(axis=0)) / X[:known].std(axis=0)
    return dict(further_predictions([Lesson(X[:known], y[:known], X[known:])], classes=classes))


def rmse(values, actual):
    return np.sqrt(np.mean((values - actual) ** 2))


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_no_learner_is_a_straw_man_whatever_the_targets_unit(unit):
    X, y = make_friedman1(700, 6, noise=1, random_state=0)
    y = y[:, None] * unit
    errors = {name: rmse(v, y[300:]) / unit for name, v in predictions(X, y, 300).items()}
    assert list(errors) == [
        "quadratic",
        "partial least squares",
        "Gaussian process",
        "support vectors",
        "boosted trees",
    ]
    assert errors["Gaussian process"] < 1.25  # the noise is 1
    assert all(error < 2.1 for name, error in errors.items() if name != "partial least squares")


def test_a_quadratic_is_recovered_exactly():
    X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
    y = np.column_stack([X[:, 0] * X[:, 1] - X[:, 2] ** 2, 5 + X[:, 0]])
    assert predictions(X, y, 40)["quadratic"] == pytest.approx(y[40:], abs=1e-4)


def test_partial_least_squares_finds_the_number_of_hidden_factors():
    rng = np.random.default_rng(1)
    factors = rng.normal(size=(260, 3)) * [10, 3, 1]
    X = factors @ rng.normal(size=(3, 200)) + rng.normal(0, 0.5, (260, 200))
    y = factors[:, 2:] + rng.normal(0, 0.2, (260, 1))
    knowing = PLSRegression(3).fit(X[:60], y[:60]).predict(X[60:])
    found = predictions(X, y, 60)
    assert "quadratic" not in found
    assert rmse(found["partial least squares"], y[60:]) < 1.1 * rmse(knowing, y[60:])


def test_classifiers_follow_a_curved_border():
    X, y = make_moons(600, noise=0.15, random_state=0)
    found = predictions(X, np.eye(2)[y], 300, classes=True)
    for name in ("support vectors", "boosted trees"):
        assert (found[name].argmax(axis=1) == y[300:]).mean() > 0.95


def dataset(x, y):
    return Dataset("", make_table({"x": x, "y": y}), ("x",), ("y",), "regression")


def test_the_pure_error_is_the_pooled_deviation_among_replicates():
    x, y = np.array([1, 1, 1, 2, 2, 3.0]), np.array([4, 5, 9, 1, 3, 70.0])
    (score,) = pure_errors(dataset(x, y))
    assert score.value == pytest.approx(np.sqrt((14 + 2) / 3))
    assert score.low < score.value < score.high


def test_copied_rows_are_no_replicates():
    x = np.tile(np.arange(10.0), 3)
    assert pure_errors(dataset(x, x**2)) == []
