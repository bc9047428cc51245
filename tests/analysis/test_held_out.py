"""Limits and intervals on simulated errors whose truth is known."""

import numpy as np
import pytest

from tests.model.examples import dataset
from workbench.analysis.held_out import HeldOut, Predicted
from workbench.data.spec import SplitSpec
from workbench.data.splitting.settle import lay_out
from workbench.data.splitting.split import Split


def held_out(errors, groups=None):
    rows = np.arange(len(errors))
    split = Split(rows[:0], rows[:0], rows, "new rows" if groups is None else "new groups", groups)
    return HeldOut([Predicted(split, rows, errors[:, None])], np.zeros((len(rows), 1)), split)


@pytest.mark.parametrize("rows", [5, 100])
def test_rmse_limits_cover_the_truth(rows):
    errors = np.random.default_rng(0).normal(0, 2, (1000, rows))
    limits = np.array([held_out(row).rmse(0)[1:] for row in errors])
    assert 0.93 < np.mean((limits[:, 0] < 2) & (limits[:, 1] > 2)) < 0.98


def test_groups_count_once_in_limits_and_intervals():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10
    covered, by_rows, inside = [], [], []
    for _ in range(300):
        errors = 0.96 * rng.normal(size=20)[groups] + 0.28 * rng.normal(size=200)
        for tally, (_, low, high) in (
            (covered, held_out(errors, groups).rmse(0)),
            (by_rows, held_out(errors).rmse(0)),
        ):
            tally.append(low < 1 < high)
        inside.append(
            np.mean(np.abs(rng.normal(size=500)) < held_out(errors, groups).half_width(0, 0.9))
        )
    assert np.mean(by_rows) < 0.6 < 0.9 < np.mean(covered)
    assert 0.88 < np.mean(inside) < 0.93


def test_recordings_of_ten_patients_are_ten_answers():
    groups = np.arange(100) // 10
    _, low, high = held_out(np.zeros(100), groups).share((groups < 8) * 1.0)
    assert (low, high) == pytest.approx((0.444, 0.975), abs=1e-3)  # Clopper–Pearson for 8 of 10


@pytest.mark.parametrize(
    "drift",
    [
        lambda rng: np.zeros(250),
        lambda rng: np.linspace(0, 4, 250),
        lambda rng: rng.normal(0, 0.1, 250).cumsum(),
    ],
    ids=["steady", "trend", "random walk"],
)
def test_the_error_on_later_rows_allows_for_drift(drift):
    spec = SplitSpec("block", 0.0, 0.15)
    trials, (_, final) = lay_out(dataset({"x": range(200), "y": range(200)}), spec).folds(spec)
    ratios, inside = [], []
    for rng in map(np.random.default_rng, range(100)):
        y = (drift(rng) + rng.normal(0, 0.2, 250))[:, None]
        pieces = [
            Predicted(s, s.val, np.full((len(s.val), 1), y[s.train].mean())) for _, s in trials
        ]
        held, errors = HeldOut(pieces, y, final), y[200:] - y[final.train].mean()
        ratios.append(np.sqrt(np.mean(errors**2)) / held.rmse(0).value)
        inside.append(np.mean(np.abs(errors) < held.half_width(0, 0.9)))
    assert 0.8 < np.median(ratios) < 1.25
    assert np.mean(inside) > 0.83
