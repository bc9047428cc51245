import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics

from workbench.metrics import class_curves, measure, precisions, relative_errors, row_losses


def test_errors_worked_by_hand():
    actual, outputs = np.array([[100.0], [-50], [0]]), np.array([[104.0], [-45], [1]])
    assert relative_errors(actual, outputs)[:, 0] == pytest.approx([4, 10, np.nan], nan_ok=True)
    expected = {"rmse": 14**0.5, "mae": 10 / 3, "largest_error": 5, "median_relative": 7}
    expected |= {"within_5": 50, "r2": metrics.r2_score(actual, outputs)}
    assert {name: measure(name, actual, outputs)[0] for name in expected} == pytest.approx(expected)


@given(st.integers(0, 1000))
def test_class_metrics_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation([0] * 12 + [1] * 5 + [2] * 3)
    actual, chances = np.eye(3)[truth], rng.dirichlet([1, 1, 1], 20)
    guesses = chances.argmax(axis=1)
    assert [
        measure(name, actual, chances)
        for name in ("accuracy", "balanced_accuracy", "cross_entropy")
    ] == pytest.approx(
        [
            metrics.accuracy_score(truth, guesses),
            metrics.balanced_accuracy_score(truth, guesses),
            metrics.log_loss(truth, chances),
        ]
    )
    losses = row_losses("mse", actual, chances, np.ones(3))
    assert losses.mean() == pytest.approx(metrics.mean_squared_error(actual, chances))


@given(st.integers(0, 1000))
def test_r_and_mape_match_scipy_and_scikit_learn(seed):
    actual, outputs = np.random.default_rng(seed).normal(size=(2, 20, 3))
    assert measure("r", actual, outputs) == pytest.approx(pearsonr(actual, outputs).statistic)
    mape = metrics.mean_absolute_percentage_error(actual, outputs, multioutput="raw_values")
    assert measure("mape", actual, outputs) == pytest.approx(100 * mape)
    assert np.isnan(measure("r", actual, np.full_like(actual, 0.1))).all()


@given(st.integers(0, 1000))
def test_precision_and_the_curves_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, chances = rng.permutation(np.arange(30) % 3), rng.random((30, 3)).round(1)  # with ties
    actual, members = np.eye(3)[truth], truth == 1
    expected = metrics.precision_score(truth, chances.argmax(axis=1), average=None)
    assert precisions(actual, chances) == pytest.approx(expected)
    curves = class_curves(actual, chances, 1)
    precision, recall, _ = metrics.precision_recall_curve(members, chances[:, 1])
    assert curves.precision[:0:-1] == pytest.approx(precision[:-1])
    assert curves.recall[::-1] == pytest.approx(recall)
    assert curves.roc_area == pytest.approx(metrics.roc_auc_score(members, chances[:, 1]))
    average = metrics.average_precision_score(members, chances[:, 1])
    assert curves.average_precision == pytest.approx(average)
