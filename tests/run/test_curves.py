import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.run.record import logged_epochs, thinned


@given(st.integers(0, 200) | st.integers(0, 2 * 10**9))
def test_logged_epochs_span_the_budget_in_about_a_hundred_points(budget):
    steps = logged_epochs(budget).tolist()
    assert steps == sorted(set(steps))
    assert (steps[0], steps[-1]) == (0, budget)
    assert min(budget + 1, 70) <= len(steps) <= 101
    assert steps[:5] == list(range(budget + 1))[:5] if budget < 10**6 else steps[1] == 1


def test_a_stopped_run_holds_its_last_value_and_infinity_is_not_a_number():
    history = {"mse/train": np.array([3.0, np.inf, 1.0]), "seconds": np.zeros(3)}
    curves = thinned(history, np.array([0, 1, 2, 5]))
    assert list(curves) == ["mse/train"]
    np.testing.assert_array_equal(curves["mse/train"], [3, np.nan, 1, 1])
