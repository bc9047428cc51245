import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import qmc

from workbench.config.app import typed_request
from workbench.config.compose import shipped_composer
from workbench.config.experiment import load_experiment
from workbench.config.grid import Grid
from workbench.config.intervals import Span
from workbench.errors import InputError

RATE = "trainer.learning_rate=tag(log,interval(1e-4,1))"
MOMENTUM = "trainer.momentum=interval(0,1)"


def specs(*overrides, **options):
    composer = shipped_composer()
    return [job.spec for job in composer.requests(Grid(composer.loader, overrides, **options))]


def points(*overrides):
    settings = [dict(spec.trainer.settings) for spec in specs("trainer=gdm", *overrides)]
    return np.array([(each["learning_rate"], each["momentum"]) for each in settings])


def test_the_points_are_sobols_on_each_scale():
    rates, momenta = points(RATE, MOMENTUM, "samples=16").T
    shares = np.column_stack([np.log10(rates) / 4 + 1, momenta])
    expected = qmc.Sobol(2, rng=np.random.default_rng(0)).random(16)
    np.testing.assert_allclose(shares, expected, atol=0.002)
    assert len({tuple(cell) for cell in (4 * shares).astype(int)}) == 16


def test_the_points_stay_as_they_were_so_that_stored_searches_resume():
    assert points(RATE, MOMENTUM, "samples=2").tolist() == [[0.00436, 0.964], [0.077, 0.108]]


def test_more_samples_extend_the_search_in_whatever_order_it_is_typed():
    few, more = points(RATE, MOMENTUM, "samples=5"), points("samples=11", MOMENTUM, RATE)
    assert (len(more), more[:5].tolist()) == (11, few.tolist())


def test_points_are_crossed_with_the_other_axes():
    found = specs(RATE, "trainer=gd,adam,lm", "seed=range(3)", "samples=4")
    rates = {
        name: {
            dict(s.trainer.settings).get("learning_rate") for s in found if s.trainer.name == name
        }
        for name in ("gd", "adam")
    }
    assert len(rates["gd"]) == 4 and rates["gd"] == rates["adam"]
    assert len(set(found)) == (4 + 4 + 1) * 3


def test_whole_numbers_are_drawn_evenly_with_both_ends():
    found = specs("network.hidden=interval(2,5)", "trainer.mu=int(interval(1,2))", "samples=8")
    assert sorted(spec.network.hidden for spec in found) == sorted([(2,), (3,), (4,), (5,)] * 2)
    assert {dict(spec.trainer.settings)["mu"] for spec in found} == {1, 2}


@given(st.floats(1e-12, 1e6), st.floats(1e-6, 1e9), st.booleans(), st.floats(0.001, 0.999))
def test_a_value_lies_inside_its_interval(low, factor, log, share):
    high = low * (1 + factor)
    assert low < Span(low, high, log, whole=False).at(share) < high


def test_a_setting_with_no_default_gets_the_kind_of_number_that_it_takes():
    found = specs("forecast.horizon=interval(1,4)", "stop.seconds=interval(1,4)", "samples=4")
    assert {spec.forecast.horizon for spec in found} == {1, 2, 3, 4}
    assert not any(spec.stop.seconds.is_integer() for spec in found)


def test_an_experiment_can_search(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("settings: {samples: 6}\nsweep:\n  trainer.mu: tag(log, interval(1e-5, 1))\n")
    defaults = load_experiment(str(file)).overrides
    assert len(set(specs(defaults=defaults))) == 6
    assert len(specs("trainer.mu=0.1", defaults=defaults)) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("trainer.mu=interval(0.1,1)", "as in samples=32"),
        ("samples=4", "samples needs a sweep"),
        ("trainer.mu=interval(0.1,1) samples=0", "samples needs a value"),
        ("trainer.mu=interval(1,0.1) samples=2", "the lower one first"),
        ("trainer.mu=interval(1,inf) samples=2", "finite ends"),
        ("trainer.mu=tag(log,interval(0,1)) samples=2", "must start above 0"),
        ("trainer.mu=tag(lg,interval(1,2)) samples=2", "the only one is log"),
        ("network.hidden=interval(1.2,1.8) samples=2", "no whole number"),
        ("trainer.mo=interval(1,2) samples=2", "There is no setting trainer.mo"),
        ("trainer=interval(1,2) samples=2", "There is no trainer"),
        ("trainer.mu=interval(1,2) samples=100000 seed=range(11)", "the limit is 1,000,000"),
    ],
)
def test_bad_input_is_named(overrides, message):
    with pytest.raises(InputError, match=message):
        specs(*overrides.split())


def test_one_run_takes_no_interval():
    with pytest.raises(InputError, match="Use workbench sweep"):
        typed_request(["trainer.mu=interval(0.1,1)", "samples=2"])
