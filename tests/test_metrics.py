import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from workbench.metrics import measure, relative_errors, row_losses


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
