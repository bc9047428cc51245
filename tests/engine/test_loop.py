import itertools
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from tests.engine.plain_network import flatten
from tests.engine.problems import blobs, exactly, fit, network, problem, surface, trainer
from workbench.engine import train as training
from workbench.engine.problem import TargetUnits
from workbench.engine.spec import SearchSpec, StopSpec
from workbench.engine.train import train

NOISY = surface(90, noise=0.3, n_val=43, n_test=10)


def test_epoch_zero_is_the_untrained_network():
    start = network(NOISY)
    result = train(NOISY, *start, trainer("lm"), StopSpec(0, None), 0)
    assert (result.stop_reason, result.epochs) == ("epochs", 0)
    assert list(result.history) == ["seconds", "gradient", "mse/train", "mse/val", "mse/test", "mu"]
    np.testing.assert_array_equal(flatten(result.layers), flatten(start[1]))


def test_the_goal_stops_the_first_epoch_that_meets_it_and_outranks_the_epoch_limit():
    result = fit(surface(), "lm", StopSpec(None, None, goal=0.01))
    assert result.history["mse/train"][-1] <= 0.01 < result.history["mse/train"][:-1].min()
    assert fit(surface(), "lm", StopSpec(result.epochs, None, goal=0.01)).stop_reason == "goal"


def test_patience_counts_epochs_above_the_best():
    result = fit(NOISY, "rprop", StopSpec(None, 7))
    assert (result.stop_reason, result.epochs) == ("validation", result.best_epoch + 7)


def test_the_rise_rule_compares_with_the_best():
    result = fit(NOISY, "bfgs", StopSpec(1000, None, rise=0.2), hidden=(10,))
    curve = result.history["mse/val"]
    risen = curve > 1.2 * np.minimum.accumulate(curve)
    assert result.stop_reason == "validation"
    assert np.flatnonzero(risen).tolist() == [result.epochs]


def test_the_time_limit_ends_a_run_with_no_other():
    result = fit(NOISY, "gd", StopSpec(None, None, None, None, seconds=0.02))
    assert result.stop_reason == "time"
    assert result.history["seconds"][-2] < 0.02 <= result.history["seconds"][-1]


def test_a_flat_gradient_stops():
    result = fit(NOISY, "gdx", StopSpec(None, None, min_grad=0.01))
    assert result.stop_reason == "gradient"
    assert result.history["gradient"][-1] < 0.01 <= result.history["gradient"][:-1].min()


@pytest.mark.parametrize(("name", "reason"), [("lm", "mu_limit"), ("bfgs", "no_step")])
def test_a_trainer_that_finds_no_step_says_so(name, reason):
    assert fit(NOISY, name, exactly(1000), hidden=()).stop_reason == reason


def test_a_diverged_run_returns_its_best_weights():
    result = fit(NOISY, "gd", StopSpec(5000, None), learning_rate=50.0)
    assert result.stop_reason == "diverged"
    assert not np.isfinite(result.history["mse/train"][-1])
    assert np.isfinite(result.outputs).all()


def test_a_validation_error_that_is_not_finite_is_not_divergence():
    inputs = NOISY.inputs.copy()
    inputs[NOISY.n_train] = np.nan
    assert fit(replace(NOISY, inputs=inputs), "gd", StopSpec(9, None)).stop_reason == "epochs"


def test_with_no_validation_rows_the_lowest_training_error_is_kept():
    result = fit(surface(), "rprop", StopSpec(3, 1), delta=5.0)
    assert result.best_epoch == result.history["mse/train"].argmin() < result.epochs == 3


@pytest.mark.parametrize(
    ("transform", "undo"),
    [("none", lambda v: v), ("log", np.exp), ("sqrt", np.square), ("cbrt", lambda v: v**3)],
)
def test_errors_are_in_the_users_units(transform, undo):
    units = TargetUnits(np.array([2.0, 0.5]), np.array([1.0, 3.0]), transform, np.array([0.3, 4.0]))
    task = replace(surface(200, outputs=2, n_val=37, n_test=41), units=units)
    result = fit(task, "gdx", exactly(5))
    errors = np.subtract(
        *(undo(v * units.scale + units.offset) for v in (result.outputs, task.targets))
    )
    for part, rows in task.parts.items():
        expected = np.mean(units.error_weight * errors[rows] ** 2)
        assert result.history[f"mse/{part}"][-1] == pytest.approx(expected)


def test_class_scores_match_scikit_learn():
    task = blobs(300, classes=4, n_val=37, n_test=41)
    result = fit(task, "scg", exactly(5))
    for part, rows in task.parts.items():
        labels, p = task.targets[rows].argmax(axis=1), result.outputs[rows]
        accuracy, entropy = (
            result.history[f"{s}/{part}"][-1] for s in ("accuracy", "cross_entropy")
        )
        assert accuracy == pytest.approx(metrics.accuracy_score(labels, p.argmax(axis=1)))
        assert entropy == pytest.approx(metrics.log_loss(labels, p))


def test_a_class_with_no_output_is_never_right():
    task = blobs(n_test=30)
    task.targets[task.parts["test"]] = 0
    assert not fit(task, "scg", exactly(5)).history["accuracy/test"].any()


def test_optimism_is_the_cross_fitted_error_less_the_best():
    rows, folds = NOISY.parts["val"], np.arange(NOISY.n_val) % 8
    outputs = np.array([fit(NOISY, "adam", exactly(e)).outputs[rows, 0] for e in range(81)])
    errors = (outputs - NOISY.targets[rows, 0]) ** 2
    chosen = [errors[:, folds != fold].sum(axis=1).argmin() for fold in folds]
    expected = errors[chosen, range(NOISY.n_val)].mean() - errors.mean(axis=1).min()
    assert expected > 0
    assert fit(NOISY, "adam", StopSpec(80, None)).val_optimism == pytest.approx(expected)
    assert fit(NOISY, "adam", exactly(80)).val_optimism == 0


@pytest.mark.parametrize("name", ["genetic", "anneal", "pso"])
def test_a_search_hands_its_best_weights_to_the_trainer(name):
    start, search = network(NOISY), SearchSpec(trainer(name), 20)
    found = train(NOISY, *start, search.trainer, exactly(20), 3)
    polished = train(NOISY, start[0], found.layers, trainer("lm"), exactly(5), 3)
    chained = train(NOISY, *start, trainer("lm"), exactly(5), 3, search=search)
    np.testing.assert_array_equal(flatten(chained.layers), flatten(polished.layers))
    joined = [*found.history["mse/val"][:-1], *polished.history["mse/val"]]
    assert chained.history["mse/val"].tolist() == joined
    assert np.isnan(chained.history["mu"]).tolist() == [True] * 20 + [False] * 6


@pytest.mark.parametrize("name", ["online", "adam", "genetic", "anneal", "pso"])
def test_the_seed_drives_the_trainers_draws(name):
    start = network(NOISY)
    first, second = (train(NOISY, *start, trainer(name), exactly(9), seed) for seed in (0, 1))
    assert (flatten(first.layers) != flatten(second.layers)).any()


@pytest.mark.parametrize("threads", [1, 2])
def test_progress_is_reported_and_may_abort(threads, monkeypatch):
    monkeypatch.setattr(training, "_SLICE_SECONDS", 1e-7)
    task, seen = surface(20_000), []

    def note(epoch, mse):
        seen.append((epoch, mse))
        if len(seen) == 3:
            raise KeyboardInterrupt

    start = (task, *network(task, (8,)), trainer("gd"))
    with pytest.raises(KeyboardInterrupt):
        train(*start, exactly(None), 0, threads=threads, on_progress=note)
    curve = train(*start, exactly(2), 0, threads=threads).history["mse/train"]
    assert seen == list(enumerate(curve))


def test_threads_repeat_exactly_and_small_runs_use_one():
    task = surface(30_000, n_val=1000)
    runs = [
        train(task, *network(task, (8,)), trainer("lm"), exactly(8), 0, threads=3) for _ in "abc"
    ]
    for first, second in itertools.pairwise(runs):
        assert first.threads == 3
        np.testing.assert_array_equal(first.outputs, second.outputs)
    assert train(NOISY, *network(NOISY), trainer("lm"), exactly(1), 0, threads=3).threads == 1


def test_layers_that_do_not_fit_the_rows_never_reach_compiled_code():
    with pytest.raises(ValueError, match="does not fit"):
        train(problem(np.ones((5, 3)), np.ones(5)), *network(NOISY), trainer("lm"), exactly(1), 0)
