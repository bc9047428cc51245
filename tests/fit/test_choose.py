"""Choosing among candidates whose predictions are made up, so that the right choice is known."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from workbench.fit.candidates import Candidate
from workbench.fit.choose import SHARES, Field, Loss, blend, choose_ensemble

SQUARED = Loss(SimpleNamespace(classes=(), error_weight=np.ones(1)))
LINEAR = Candidate((), "lm", 30, 4)


def network(nodes):
    return Candidate((nodes,), "br", 100, 5 * nodes + 1)


def noise(rows=400, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def field_of(errors):
    """The true values are 0, so each candidate predicts its errors."""
    predictions = np.array(list(errors.values()))[..., None]
    rows = predictions.shape[1]
    return Field(list(errors), predictions, np.zeros((rows, 1)), SQUARED, np.arange(rows))


def test_one_confident_mistake_has_a_bounded_loss():
    loss = Loss(SimpleNamespace(classes=("a", "b"), error_weight=np.ones(2)))
    losses = loss(np.array([[0.25, 0.75], [0.0, 1.0]]), np.array([[1.0, 0], [1, 0]]))
    assert losses == pytest.approx(-np.log([0.25, 1e-6]))


def test_a_lead_is_the_paired_t_statistic_and_copied_rows_add_nothing_to_it():
    field = field_of({network(1): noise(50), network(2): 1.5 * noise(50, seed=1)})
    better, worse = field.losses()
    expected = stats.ttest_rel(worse, better).statistic
    assert field.lead(better, worse) == pytest.approx(expected)
    assert field.lead(better, better) == 0

    copied = field.on(np.repeat(np.arange(50), 9))
    assert copied.lead(*copied.losses()) == pytest.approx(expected)
    independent = replace(copied, units=np.arange(450))
    assert independent.lead(*copied.losses()) == pytest.approx(3 * expected, rel=0.02)


def test_of_those_as_good_as_the_best_the_smallest_comes_first():
    shares = {network(9): 1, network(3): 1.01, network(1): 1.5, LINEAR: 1.015}
    field = field_of({candidate: share * noise() for candidate, share in shares.items()})
    assert field.ranked() == [network(9), network(3), LINEAR, network(1)]
    assert field.as_good_as_best() == [LINEAR, network(3), network(9)]


def test_a_blend_finds_the_candidate_that_cancels_the_leaders_errors():
    errors = {network(nodes): (1 + nodes / 100) * noise() for nodes in (1, 2, 3)}
    errors |= {network(4): -2 * noise(), network(5): 9 * noise(seed=1)}
    shares = blend(field_of(errors))
    assert (shares.total(), shares[network(4)], shares[network(5)]) == (SHARES, SHARES / 3, 0)


@pytest.mark.parametrize(
    ("sizes", "networks_win"),
    [
        pytest.param([1.1] * 40, False, id="worse"),
        pytest.param([0.97, 0.96] * 20, True, id="small and sure"),
        pytest.param([0.7, 1.2] * 20, False, id="small and unsure"),
        pytest.param([0.0] * 39 + [5.0], True, id="large and unsure"),
    ],
)
def test_networks_need_a_sure_or_a_large_gain_on_regression(sizes, networks_win):
    errors = {LINEAR: np.ones(40)} | {network(nodes): np.array(sizes) for nodes in (1, 2, 3)}
    assert (choose_ensemble(field_of(errors))[0] != Counter([LINEAR])) == networks_win


def test_choosing_among_equals_does_not_flatter_the_estimate():
    """Twelve independent errors of variance 1 cannot truly average to less than 1/12."""
    flattered, honest = [], []
    for table in range(5):
        field = field_of({network(nodes): noise(40, [table, nodes]) for nodes in range(1, 80)})
        shares, out_of_fold = choose_ensemble(field)
        flattered.append(field.averaged(shares))
        honest.append(out_of_fold)
    assert np.mean(np.square(flattered)) < 0.5 / SHARES
    assert np.mean(np.square(honest)) > 0.8 / SHARES


def test_a_group_s_targets_have_no_say_in_its_own_predictions():
    field = field_of({network(nodes): noise(40, seed=nodes) for nodes in range(1, 20)})
    field = replace(field, units=np.arange(40) % 8)
    own = field.units == 3
    changed = replace(field, actual=np.where(own[:, None], 5.0, field.actual))
    before, after = (choose_ensemble(each)[1] for each in (field, changed))
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_a_fragile_candidate_is_not_averaged_unless_all_are():
    every = (LINEAR, network(1), network(2), network(3))
    field = field_of({candidate: noise(seed=k) for k, candidate in enumerate(every)})
    assert set(blend(replace(field, fragile=every))) == set(every)
    assert set(blend(replace(field, fragile=every[:2]))) == set(every[2:])
