import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.analysis.simulated import over_seeds
from workbench.analysis import statistics
from workbench.analysis.scores import (
    RowLosses,
    Scores,
    estimate_cost,
    estimate_error,
    with_row_noise,
    with_split_noise,
)

errors = st.lists(st.floats(1e-9, 1e9), min_size=5, max_size=40).map(np.array)
p_values = st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array)


@given(errors)
def test_typical_is_scipys_trimmed_mean_of_logarithms(values):
    expected = np.exp(stats.trim_mean(np.log(values), 0.25))
    assert statistics.typical(values) == pytest.approx(expected)


def test_broken_runs_count_as_the_worst_and_not_as_missing():
    assert statistics.typical(np.array([1, 2, 4, 8, np.inf])) == pytest.approx(4)
    assert statistics.typical(np.array([1, 2, 4, np.inf, np.inf])) == np.inf


@pytest.mark.parametrize(("hits", "runs"), [(0, 30), (3, 30), (30, 30), (1, 1)])
def test_hit_rates_have_exact_limits(hits, runs):
    expected = stats.binomtest(hits, runs).proportion_ci()
    assert statistics.hit_rate(hits, runs) == pytest.approx((hits / runs, *expected))


@pytest.mark.parametrize("hits", [0, 1, 5, 14])
def test_never_reaching_the_goal_is_judged_by_fishers_test(hits):
    expected = stats.fisher_exact([[0, 30], [hits, 30 - hits]]).pvalue
    assert statistics.chance_of_no_hits(30, hits, 30) == pytest.approx(expected)


@given(errors, errors)
def test_probability_of_improvement_is_mann_whitneys(ours, theirs):
    ours, theirs = np.append(ours, np.inf), np.append(theirs, np.inf)
    wins = stats.mannwhitneyu(theirs, ours, method="asymptotic").statistic
    chance = statistics.probability_of_improvement(ours, theirs)
    assert chance == pytest.approx(wins / len(ours) / len(theirs))


def test_best_of_k_matches_actual_restarts():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=400)
    tried = [np.median(rng.choice(values, (20_000, k)).min(axis=1)) for k in (1, 3, 20)]
    assert statistics.best_of(values, np.array([1.0, 3, 20])) == pytest.approx(tried, rel=0.05)


def test_corrections_worked_by_hand():
    raw = np.array([0.01, 0.5, 0.001, 0.02])
    assert statistics.adjust_for_many(raw) == pytest.approx([0.03, 0.5, 0.004, 0.04])
    assert statistics.adjust_for_picking_best(raw) == pytest.approx([0.06, 0.5, 0.01, 0.06])


@given(p_values)
def test_correction_never_lowers_p_nor_passes_the_largest(raw):
    adjusted = statistics.adjust_for_picking_best(raw)
    assert (raw <= adjusted).all()
    assert adjusted.max() == raw.max()


def test_different_seeds_are_compared_as_in_yuens_test():
    rng = np.random.default_rng(1)
    ours, theirs = rng.lognormal(0, 1, 200), rng.lognormal(0.3, 1, 200)
    every = over_seeds(np.concatenate([ours, theirs]))
    first, second = (estimate_error(every[runs], np.inf) for runs in np.split(np.arange(400), 2))
    yuen = stats.ttest_ind(np.log(ours), np.log(theirs), trim=0.25, equal_var=False)
    assert second.over(first).p_value == pytest.approx(yuen.pvalue, rel=0.15)


def test_shared_seeds_are_compared_as_in_the_paired_t_test():
    ours = np.array([1.0, 10, 100, 1000])
    theirs = ours * [1.2, 1.25, 1.15, 1.3]
    first, second = (estimate_error(over_seeds(values), np.inf) for values in (ours, theirs))
    paired = stats.ttest_rel(np.log(theirs), np.log(ours))
    ratio, p_value = second.over(first)
    assert p_value == pytest.approx(paired.pvalue, rel=1e-4)
    assert ratio[1:] == pytest.approx(np.exp(paired.confidence_interval()))


def test_rounding_is_no_difference():
    first, second = (estimate_error(over_seeds([value] * 10), np.inf) for value in (1, 1 + 1e-12))
    assert second.over(first).p_value > 0.9


def test_two_seeds_or_one_validation_row_give_no_interval():
    assert np.isnan(estimate_error(over_seeds([1, 2]), np.inf).interval.low)
    estimate = estimate_error(over_seeds([1, 2, 3]), np.inf)
    one_row = [RowLosses(np.array([7]), np.array([loss])) for loss in (1.0, 2.0, 3.0)]
    assert np.isnan(with_row_noise(estimate, one_row, overlap=0).interval.low)


def test_a_hard_fold_is_not_trimmed_away():
    seeds, folds = np.divmod(np.arange(25), 5)
    scores = Scores(np.where(folds == 4, 96.0, 1), seeds, 0 * seeds, folds, np.ones(25))
    assert estimate_error(scores, np.inf).value == pytest.approx(20)


def test_folds_without_rows_get_nadeau_and_bengios_variance():
    values = np.array([0.9, 1.2, 1.0, 0.7, 1.2])
    zeros = np.zeros(5, int)
    scores = Scores(values, zeros, zeros, np.arange(5), np.ones(5))
    estimate = with_split_noise(estimate_error(scores, np.inf), scores, 1 / 4)
    assert estimate.noise["rows"].variance == pytest.approx((1 / 5 + 1 / 4) * values.var(ddof=1))


def test_cost_counts_misses_and_charges_a_broken_run_in_full():
    reached = np.array([True, True, False, False])
    assert estimate_cost(over_seeds([10, 30, 100, np.nan]), reached).value == 120
    assert estimate_cost(over_seeds([100] * 4), np.zeros(4, bool)).value == np.inf
