"""False winners, missed differences and coverage, counted over many simulated studies."""

import numpy as np
import pytest
from scipy import stats

from tests.analysis.simulated import (
    covers,
    cross_validated,
    one_split,
    racing,
    told_apart,
    true_cost,
)

EQUALS = {
    "one split": lambda rng, count: one_split(rng, [1] * count),
    "few seeds and rows": lambda rng, count: one_split(rng, [1] * count, seeds=5, rows=12),
    "diverging": lambda rng, count: one_split(rng, [1] * count, diverging=0.25),
    "folds": cross_validated,
    "folds without rows": lambda rng, count: cross_validated(rng, count, stored=False),
    "goal mostly met": lambda rng, count: racing(rng, [50] * count),
    "goal seldom met": lambda rng, count: racing(rng, [1000] * count),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("count", "studies"), [(2, 400), (20, 60)])
@pytest.mark.parametrize("design", EQUALS)
def test_equal_configurations_seldom_give_a_winner(rng, design, count, studies):
    winners = sum(told_apart(EQUALS[design](rng, count)).all() for _ in range(studies))
    assert winners <= stats.binom.ppf(0.99, studies, 0.05)


def test_seeds_alone_would_find_false_winners(rng):
    winners = [told_apart(one_split(rng, [1, 1], count_rows=False)).all() for _ in range(200)]
    assert np.mean(winners) > 0.2


def test_among_twenty_equals_few_studies_call_any_worse(rng):
    assert np.mean([told_apart(one_split(rng, [1] * 20)).any() for _ in range(150)]) <= 0.1


def test_among_twenty_equal_costs_few_studies_call_any_worse(rng):
    assert np.mean([told_apart(racing(rng, [50] * 20)).any() for _ in range(500)]) <= 0.06


@pytest.mark.parametrize("count", [2, 20])
def test_a_clear_difference_is_found(rng, count):
    for design in (
        lambda: one_split(rng, [1] + [2] * (count - 1), rows=100),
        lambda: racing(rng, [30] + [150] * (count - 1)),
    ):
        assert np.mean([told_apart(design()).all() for _ in range(40)]) >= 0.8


@pytest.mark.parametrize(("seeds", "rows"), [(3, 12), (10, 30), (30, 100)])
def test_intervals_of_errors_and_ratios_cover(rng, seeds, rows):
    pairs = [one_split(rng, [1, 2], seeds, rows) for _ in range(500)]
    assert 0.92 <= np.mean([covers(first.interval, 1) for first, _ in pairs]) <= 0.98
    assert 0.92 <= np.mean([covers(two.over(one).ratio, 2) for one, two in pairs]) <= 0.98


@pytest.mark.parametrize("stored", [True, False])
def test_intervals_over_folds_cover(rng, stored):
    truth = 1 + 6 / (48 - 6 - 1)  # least squares on 48 rows of 6 useless inputs
    estimates = [cross_validated(rng, 1, stored=stored)[0] for _ in range(300)]
    assert 0.93 <= np.mean([covers(estimate.interval, truth) for estimate in estimates]) < 1


@pytest.mark.parametrize("median", [50, 300, 1000])
def test_intervals_of_costs_cover(rng, median):
    estimates, truth = racing(rng, [median] * 1000), true_cost(median)
    assert 0.92 <= np.mean([covers(e.interval, truth) for e in estimates if e.hits[0]]) <= 0.98
