"""A small seeded version of benchmarks/honesty."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.honesty import trials
from benchmarks.honesty.families import FAMILIES, NOISES, NOTHING_TO_LEARN


def tables(family, count):
    return [family.make(rng) for rng in map(np.random.default_rng, range(count))]


@pytest.mark.parametrize("in_time", [False, True])
def test_the_next_rows_give_the_promised_error(in_time):
    families = [family for family in FAMILIES.values() if family.in_time == in_time]
    outcomes = [
        trials.with_fit(own, effort=0.1)
        for family in families
        for own in tables(family, 2 if in_time else 1)
    ]
    ratios, covered = np.array(outcomes).T[:2]
    if in_time:
        assert 0.7 < np.median(ratios) < 1.4
        assert np.median(covered) > 0.8
    else:
        assert ((ratios > 0.6) & (ratios < 1.6)).all()
        assert 0.8 < np.median(ratios) < 1.25
        assert 0.85 < np.nanmean(covered) < 0.95


def test_the_interval_follows_noise_that_grows_tenfold():
    covered, _ = trials.by_thirds(*tables(NOISES["Grows tenfold"], 1), effort=0.1)
    assert ((covered > 0.83) & (covered < 0.97)).all()


@pytest.mark.parametrize("trial", [trials.claims_signal_in_sweep, trials.names_false_winner])
def test_with_nothing_to_learn_a_sweep_seldom_claims_anything(trial):
    claims = [trial(own) for family in NOTHING_TO_LEARN.values() for own in tables(family, 5)]
    assert sum(claims) <= stats.binom.ppf(0.95, len(claims), 0.05)
