"""Nothing after a forecast's origin has a say in it, but the inputs that are known ahead."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forecast.made_up import driven, fitted, seasonal, shops, trained
from workbench.model.backtest import backtest_from

NETWORK = {"network.hidden": 2, "forecast.robust": True, "transform.target": "log"}
CASES = {
    "dated": (seasonal(), {}),
    "undated": (seasonal()[["y"]], {}),
    "driven": (driven(240), {"forecast.past_only": "rain"}),
    "several": (shops(), {"forecast.series": "shop"}),
    "special days": (seasonal(1200, 7, "D"), {}),
}


def with_gaps(frame):
    return frame.assign(y=frame.y.mask(np.random.default_rng(0).random(len(frame)) < 0.1))


def changed_after(frame, dataset, origin, seed, horizon=None):
    """Wild and negative values, in every series. Known inputs change only past the horizon."""
    random, frame = np.random.default_rng(seed), frame.copy()
    times = dataset.table.columns.get("time", np.arange(len(frame)))
    for name in frame.columns.intersection(["y", "rain", "heat"]):
        later = times > times[origin] + (horizon if name == "heat" else 0)
        frame.loc[later, name] += 200 * random.normal(size=later.sum())
    return frame


@pytest.mark.parametrize("case", CASES)
@settings(max_examples=6)
@given(place=st.floats(0, 1), seed=st.integers(0, 99), network=st.booleans())
def test_a_run_s_forecast_and_model_do_not_depend_on_later_values(case, place, seed, network):
    frame, own = with_gaps(CASES[case][0]), CASES[case][1] | (NETWORK if network else {})
    model, dataset, split, _ = trained(frame, 4, own)
    held_out = np.r_[split.val, split.test]
    origin = held_out[round(place * (len(held_out) - 1))] - 1
    other, changed, *_ = trained(changed_after(frame, dataset, origin, seed, 4), 4, own)

    (before,), (after,) = model.members, other.members
    assert before.encoder.document == after.encoder.document
    paths = [
        backtest_from(m, d, np.array([origin])) for m, d in ((model, dataset), (other, changed))
    ]
    assert (paths[0].values == paths[1].values).all()
    assert not np.array_equal(paths[0].actual, paths[1].actual, equal_nan=True)


@pytest.fixture(scope="module")
def original():
    frame = with_gaps(seasonal(70))
    return frame, fitted(frame, 3)


@settings(max_examples=5)
@given(origin=st.integers(30, 68), seed=st.integers(0, 99))
def test_no_backtest_of_fit_and_no_choice_depends_on_later_values(original, origin, seed):
    frame, found = original
    other = fitted(changed_after(frame, found.assessor.dataset, origin, seed), 3)
    ours, theirs = found.assessor.backtests.all, other.assessor.backtests.all
    earlier = ours.origins <= origin
    assert earlier.any()
    assert (ours.values[earlier] == theirs.values[earlier]).all()
    assert not np.array_equal(ours.actual, theirs.actual, equal_nan=True)


def test_the_test_rows_have_no_say_in_what_fit_chooses(original):
    frame, found = original
    last = found.assessor.split.train[-1]
    other = fitted(changed_after(frame, found.assessor.dataset, last, 0), 3)

    def choices(own):
        shares = [member.encoder.document["forecast"]["share"] for member in own.model.members]
        return shares, [job.setup.label.partition(" ")[2] for job in own.jobs]

    assert choices(found) == choices(other)
    assert found.assessor.findings().intervals[0].half_width > 0
    assert found.model.forecast["scalings"] != other.model.forecast["scalings"]  # trained on all
