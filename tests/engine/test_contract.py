"""What every trainer in conf/trainer must do."""

from dataclasses import replace
from typing import get_type_hints

import numpy as np
import pytest

from tests.engine.plain_network import flatten, forward
from tests.engine.problems import (
    DEFAULTS,
    TRAINERS,
    blobs,
    default_stop,
    exactly,
    fit,
    network,
    problem,
    surface,
    trainer,
)
from workbench.engine import train as training
from workbench.engine.stop_reasons import STOP_REASONS
from workbench.engine.trainers import settings_class, trainer_names

NOISY = surface(70, noise=0.3, n_val=25, n_test=10)
CLASSES = blobs(90, n_val=25, n_test=10)
every_trainer = pytest.mark.parametrize("name", TRAINERS)
both_tasks = pytest.mark.parametrize("task", [NOISY, CLASSES], ids=["regression", "classes"])


def loss_name(task):
    return "cross_entropy" if task.classification else "mse"


def same_run(first, second, ignore=("seconds",)):
    np.testing.assert_array_equal(flatten(first.layers), flatten(second.layers))
    assert (first.stop_reason, first.best_epoch) == (second.stop_reason, second.best_epoch)
    assert first.val_optimism == second.val_optimism
    for key in first.history:
        if not key.endswith(ignore):
            np.testing.assert_array_equal(first.history[key], second.history[key])


def test_each_trainer_has_a_yaml():
    assert trainer_names() == TRAINERS


@every_trainer
def test_the_yaml_gives_each_setting_within_its_bounds(name):
    hints = get_type_hints(settings_class(name), include_extras=True)
    settings = dict(trainer(name).settings)
    assert DEFAULTS[name]["trainer"]["name"] == name
    assert list(settings) == list(hints)
    for key, value in settings.items():
        assert type(value) is getattr(hints[key], "__origin__", hints[key])
        assert all(value in bounds for bounds in getattr(hints[key], "__metadata__", ()))


@every_trainer
@both_tasks
def test_lowers_the_error(name, task):
    result = fit(task, name)
    curve = result.history[f"{loss_name(task)}/train"]
    assert curve[result.best_epoch] < 0.6 * curve[0]


@every_trainer
@both_tasks
def test_repeats_for_a_seed_however_the_run_is_sliced(name, task, monkeypatch):
    first = fit(task, name, exactly(30))
    monkeypatch.setattr(training, "_SLICE_SECONDS", 1e-7)
    monkeypatch.setattr(training, "_FIRST_CAPACITY", 2)
    same_run(first, fit(task, name, exactly(30)))


@every_trainer
@both_tasks
@pytest.mark.parametrize(
    "rules",
    [
        {"epochs": 60},
        {"patience": 3},
        {"rise": 0.02},
        {"goal": 0.2},
        {"min_grad": 0.05},
        {"seconds": 2e-4},
    ],
    ids=lambda rules: next(iter(rules)),
)
def test_returns_the_best_validation_weights_whatever_stopped_it(name, task, rules):
    stop = default_stop(name, **{"epochs": 300, "patience": None, "restore": "best"} | rules)
    result = fit(task, name, stop, hidden=(8,))
    rows = task.parts["val"]
    y, t = forward(result.layers, network(task)[0], task.inputs[rows]), task.targets[rows]
    error = -np.log(y[t == 1]).mean() if task.classification else np.mean((y - t) ** 2)
    curve = result.history[f"{loss_name(task)}/val"]
    assert result.best_epoch == curve.argmin()
    assert error == pytest.approx(curve.min(), rel=1e-9)
    np.testing.assert_allclose(result.outputs[rows], y, atol=1e-9)


@every_trainer
@both_tasks
def test_test_rows_change_nothing(name, task):
    inputs, targets = task.inputs.copy(), task.targets.copy()
    inputs[task.parts["test"]], targets[task.parts["test"]] = np.inf, np.nan
    stop, spoilt = default_stop(name, epochs=40), replace(task, inputs=inputs, targets=targets)
    same_run(fit(task, name, stop), fit(spoilt, name, stop), ignore=("seconds", "/test"))


@every_trainer
@pytest.mark.parametrize("hidden", [(), (5,), (12, 6)])
def test_survives_constant_and_duplicate_columns(name, hidden):
    base = surface(40)
    x = np.column_stack([base.inputs, base.inputs, np.ones(40), np.zeros(40)])
    result = fit(problem(x, base.targets), name, default_stop(name, epochs=200), hidden)
    curve = result.history["mse/train"]
    assert result.stop_reason in STOP_REASONS.keys() - {"diverged"}
    assert curve[result.best_epoch] < curve[0]


@every_trainer
def test_a_start_that_is_already_perfect_stays_so(name):
    task = problem(np.arange(5), np.zeros(5))
    activations, layers = network(task)
    zeros = [layer._replace(weights=0 * layer.weights, biases=0 * layer.biases) for layer in layers]
    result = training.train(task, activations, zeros, trainer(name), exactly(20), 0)
    assert result.stop_reason != "diverged"
    assert not result.outputs.any()


@pytest.mark.parametrize("name", [n for n in TRAINERS if trainer(n).weight_decay is not None])
def test_weight_decay_shrinks_the_weights(name):
    free, held = (fit(surface(), name, exactly(300), weight_decay=d) for d in (0.0, 0.05))
    assert np.linalg.norm(flatten(held.layers)) < 0.9 * np.linalg.norm(flatten(free.layers))
