"""Intervals around a model that is exactly right, so that its errors are the noise."""

from dataclasses import replace

import numpy as np
import pytest

from tests.model.examples import dataset, prepared
from workbench.analysis.held_out import HeldOut, Predicted
from workbench.data.splitting.split import Split
from workbench.engine.problem import Layer
from workbench.fit.interval.calibrate import calibrate
from workbench.model.ensemble import Member, model_to_json
from workbench.model.file import model_from_json
from workbench.model.model import Model


def calibrated(inputs, noises, known, groups=None):
    """Each target is the sum of the numbers plus its noise. Later rows are test rows."""
    total = sum(column for column in inputs.values() if column.dtype == float)
    actual = total[:, None] + np.column_stack(noises)
    targets = {f"y{k}": column for k, column in enumerate(actual.T)}
    data, rows = dataset(inputs | targets, tuple(targets)), np.arange(len(total))
    split = Split(rows[:known], rows[:0], rows[known:], groups=groups)
    encoder = prepared(data, split, scale="none").encoder
    weights = np.array([["=" not in name for name in encoder.feature_names]] * len(targets)) * 1.0
    model = Model((Member(encoder, ("purelin",), [Layer(weights, np.zeros(len(targets)))]),))
    held = HeldOut([Predicted(split, split.train, model.values(inputs)[:known])], actual, split)
    interval = calibrate(model, data.table, split, held)
    return model_from_json(model_to_json(replace(model, interval=interval)))


def half_widths(model, inputs):
    lower, upper = model.bounds(inputs)
    return (upper - lower) / 2


def uniform(random, rows, count):
    return {f"x{k}": random.uniform(0, 1, rows) for k in range(count)}


def test_each_target_follows_its_own_noise():
    random = np.random.default_rng(0)
    inputs = {"lab": random.choice(["a", "b", "c"], 6000).astype(object)} | uniform(random, 6000, 3)
    deviations = [1 + 9 * inputs["x1"], np.where(inputs["lab"] == "b", 5.0, 1.0), np.ones(6000)]
    noises = [own * random.normal(size=6000) for own in deviations]
    model = calibrated(inputs, noises, 600)
    widths = half_widths(model, inputs)
    inside = np.abs(np.column_stack(noises)) <= widths
    for target, part in enumerate([inputs["x1"] * 3 // 1, inputs["lab"], inputs["x0"] * 3 // 1]):
        assert all(0.83 < inside[part == each, target].mean() < 0.97 for each in set(part))
    assert np.quantile(widths[:, 2], 0.95) < 1.15 * widths[:, 2].min()
    assert model.interval.half_widths == pytest.approx(np.median(widths[:600], axis=0), rel=0.05)


def test_noise_in_proportion_to_the_prediction_is_found_among_many_inputs():
    random = np.random.default_rng(0)
    inputs = uniform(random, 5000, 30)
    total = sum(inputs.values())
    noise = np.exp(0.4 * total) * random.normal(size=5000)
    inside = np.abs(noise) <= half_widths(calibrated(inputs, [noise], 400), inputs)[:, 0]
    assert all(0.83 < third.mean() < 0.97 for third in np.array_split(inside[total.argsort()], 3))


def test_the_luck_of_a_few_groups_is_not_taken_for_uneven_noise():
    found = 0
    for random in map(np.random.default_rng, range(20)):
        groups = np.repeat(np.arange(30), 10)
        inputs = {name: own[groups] for name, own in uniform(random, 30, 3).items()}
        model = calibrated(inputs, [random.normal(size=30)[groups]], 300, groups)
        found += len(model.interval.factors) > 1
    assert found <= 3


def test_it_is_wider_in_a_gap_and_beyond_the_rows():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 200) + 3 * (np.arange(200) % 2)
    model = calibrated({"x": x}, [random.normal(size=200)], 200)
    left, right, *sparse = half_widths(model, {"x": np.array([0.5, 3.5, 2, 6, -1e9])})[:, 0]
    assert left == pytest.approx(right, rel=0.1)
    assert all(3 * left < width < 4.1 * left for width in sparse)


def test_test_rows_have_no_say():
    random = np.random.default_rng(0)
    inputs = uniform(random, 300, 2)
    noise = inputs["x0"] * random.normal(size=300)
    before = model_to_json(calibrated(inputs, [noise], 200))
    inputs["x0"][200:], noise[200:] = 50, 1000
    assert model_to_json(calibrated(inputs, [noise], 200)) == before


def test_a_model_without_error_has_no_width():
    inputs = {"x": np.arange(40.0)}
    assert not half_widths(calibrated(inputs, [np.zeros(40)], 40), inputs).any()
