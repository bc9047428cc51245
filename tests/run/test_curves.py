import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.run.history import history_csv
from workbench.run.record import logged_epochs, thinned


@given(st.lists(st.integers(0, 200) | st.integers(0, 2 * 10**9), min_size=3, max_size=3))
def test_logged_epochs_hold_the_first_the_kept_and_the_last_and_none_later(epochs):
    kept, last, budget = sorted(epochs)
    steps = logged_epochs(budget, kept, last).tolist()
    assert steps == sorted(set(steps))
    assert (steps[0], steps[-1]) == (0, last)
    assert kept in steps
    assert len(steps) <= 40
    whole = logged_epochs(budget, budget, budget)
    assert len(whole) == min(budget + 1, 38)
    assert set(steps) - {kept, last} <= set(whole)


def test_logged_epochs_are_log_spaced():
    steps = logged_epochs(100_000, 0, 100_000)
    late = steps[steps > 100]
    np.testing.assert_allclose(late[1:] / late[:-1], 1.35, rtol=0.02)


def test_only_errors_are_curves_and_infinity_is_not_a_number():
    history = {"mse/train": np.array([3.0, np.inf, 2.0, 1.0]), "seconds": np.zeros(4)}
    curves = thinned(history, np.array([0, 1, 3]))
    assert list(curves) == ["mse/train"]
    np.testing.assert_array_equal(curves["mse/train"], [3, np.nan, 1])


@pytest.mark.parametrize(
    "errors",
    [
        [1 / 3],
        [1 / 3, np.nan, 2.0],
        [1e-5, 8e238],
        [1e-5, 1e-60],
        [1e-5, 1e-300],
        [1e-5, 1e-35],
        [0.0, 0.00099999999999, *np.geomspace(1e-27, 1e37, 500)],
    ],
)
def test_the_history_file_holds_every_epoch_at_any_magnitude(errors):
    history = {"seconds": np.zeros(len(errors)), "mse/train": np.array(errors)}
    read = pd.read_csv(io.BytesIO(history_csv(history)))
    assert read["epoch"].tolist() == list(range(len(errors)))
    np.testing.assert_allclose(read["mse/train"], errors, rtol=2e-7)
