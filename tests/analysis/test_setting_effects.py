import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import qmc

from workbench.analysis.setting_effects import effects_on


def search(rng, samples=32, crossed=1):
    """The rate has a best value and diverges beyond it. `idle` and `size` do nothing."""
    rate, idle, size = np.tile(qmc.Sobol(3, rng=rng).random(samples), (crossed, 1)).T
    settings = pd.DataFrame({"rate": 10 ** (4 * rate - 4), "idle": idle, "size": (9 * size) // 1})
    if crossed > 1:
        settings["kind"] = np.repeat(list("abcdef"[:crossed]), samples)
    errors = np.exp(20 * (rate - 0.6) ** 2 + rng.normal(0, 0.2, len(rate)))
    return np.where(rate > 0.85, np.inf, errors), settings


def by_key(errors, settings):
    return {effect.key: effect for effect in effects_on(errors, settings)}


@pytest.mark.parametrize("crossed", [1, 5])
def test_the_setting_that_matters_is_found_and_the_others_seldom_are(crossed):
    rng = np.random.default_rng(0)
    found = [by_key(*search(rng, crossed=crossed)) for _ in range(60)]
    assert all(each["rate"].matters for each in found)
    assert all(each["rate"].best_low < 10**-1.6 < each["rate"].best_high for each in found)
    assert not any(each["rate"].at_end for each in found)
    assert np.mean([sum(e.matters for e in each.values()) > 1 for each in found]) < 0.1


def test_a_choice_is_judged_as_scipys_analysis_of_variance_does():
    errors = 2.0 ** np.random.default_rng(1).permutation(18)
    (effect,) = effects_on(errors, pd.DataFrame({"kind": list("abc") * 6}))
    expected = stats.f_oneway(*stats.rankdata(errors).reshape(6, 3).T)
    assert effect.p_value == pytest.approx(expected.pvalue)


def test_a_best_value_at_the_end_of_the_range_is_pointed_out():
    _, settings = search(np.random.default_rng(0))
    assert by_key(1 / settings["rate"].to_numpy(), settings)["rate"].at_end == "high"
    assert by_key(settings["rate"].to_numpy(), settings)["rate"].at_end == "low"


def test_a_setting_that_only_some_configurations_have():
    errors, settings = search(np.random.default_rng(0), crossed=2)
    absent = settings["kind"] == "b"
    found = by_key(
        np.where(absent, 1e3, errors), settings.assign(rate=settings["rate"].mask(absent))
    )
    assert found["rate"].matters and not found["idle"].matters


def test_nothing_is_said_of_too_few_samples_or_of_equal_errors():
    errors, settings = search(np.random.default_rng(0), samples=8)
    assert effects_on(errors, settings) == []
    _, settings = search(np.random.default_rng(0))
    assert effects_on(1 + 0.005 * settings["idle"].to_numpy(), settings) == []
