"""What the shipped settings reach, and how br regularises."""

import numpy as np
import pytest
from sklearn import datasets

from tests.engine.problems import (
    TRAINERS,
    default_stop,
    fit,
    problem,
    surface,
    to_unit_range,
    triangle,
)
from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec


def shuffled(x, y, seed=0, classification=False):
    """Scaled and split 70/15/15."""
    order, part = np.random.default_rng(seed).permutation(len(x)), round(0.15 * len(x))
    y = y if classification else to_unit_range(y)
    return problem(to_unit_range(x)[order], y[order], part, part, classification)


def unexplained(task, result, rows=slice(None)):
    return np.mean((result.outputs - task.targets)[rows] ** 2) / task.targets[rows].var()


def built_in(name):
    (dataset,) = load_datasets([DataSpec(name=name)]).values()
    columns = dataset.table.columns
    x, y = np.column_stack([columns[key] for key in dataset.inputs]), columns[dataset.targets[0]]
    return x[np.isfinite(y)], y[np.isfinite(y)]


@pytest.mark.parametrize("name", TRAINERS)
def test_explains_nine_tenths_of_the_triangle(name):
    task = shuffled(*triangle())
    shares = [unexplained(task, fit(task, name, hidden=(10,), seed=seed)) for seed in range(10)]
    assert np.median(shares) < 0.1


@pytest.mark.parametrize("name", ["lm", "br", "scg", "rprop"])
def test_classifies_nine_wines_in_ten(name):
    x, labels = datasets.load_wine(return_X_y=True)
    tasks = [shuffled(x, np.eye(3)[labels], seed, classification=True) for seed in range(10)]
    runs = [fit(task, name, hidden=(10,), seed=seed) for seed, task in enumerate(tasks)]
    assert np.median([run.history["accuracy/test"][run.best_epoch] for run in runs]) >= 0.9


@pytest.mark.parametrize("name", TRAINERS)
def test_beats_linear_regression_on_a_smooth_surface(name):
    task = shuffled(*built_in("surface"))
    ours, linear = fit(task, name, hidden=(10,)), fit(task, "lm", hidden=())
    rows = task.parts["test"]
    assert unexplained(task, ours, rows) < unexplained(task, linear, rows) / 2


def test_effective_parameters_level_off_as_the_layer_widens():
    task = surface(200, noise=0.1)
    runs = [fit(task, "br", hidden=(width,)) for width in (2, 10, 40)]
    narrow, wide, widest = (run.history["effective_parameters"][-1] for run in runs)
    assert narrow < wide / 2
    assert widest == pytest.approx(wide, rel=0.25)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scale", [to_unit_range, lambda a: a / a.max(axis=0)])
def test_br_does_not_collapse_with_six_weights_to_a_row(seed, scale):
    task = problem(*map(scale, built_in("ozone")))
    assert unexplained(task, fit(task, "br", hidden=(12, 6), seed=seed)) < 0.1


def test_br_keeps_the_stronger_ridge_on_a_noisy_table():
    task = shuffled(*datasets.load_diabetes(return_X_y=True))
    alone, with_rival = (fit(task, "br", hidden=(10,), rival_epochs=e) for e in (0, 30))
    held_out = slice(task.n_train, None)
    assert unexplained(task, with_rival, held_out) < 0.9 * unexplained(task, alone, held_out)


def test_br_keeps_the_weaker_ridge_on_a_sharp_function():
    task = shuffled(*built_in("sawtooth"))
    assert unexplained(task, fit(task, "br", hidden=(10,))) < 0.1
    assert unexplained(task, fit(task, "br", hidden=(10,), ridge=1.0)) > 0.5


@pytest.mark.parametrize("hidden", [(), (30,)])
def test_br_copes_as_the_error_nears_zero(hidden):
    x = np.random.default_rng(0).uniform(-1, 1, (12, 2))
    task = problem(x, x @ [0.3, -0.5])
    result = fit(task, "br", default_stop("br", min_grad=None), hidden)
    assert result.stop_reason != "diverged"
    assert unexplained(task, result) < 1e-6
