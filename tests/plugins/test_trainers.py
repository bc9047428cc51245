"""Plug-in trainers in the engine, against the built-in ones and against plain NumPy."""

import sys
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.plain_network import Plain, derivative, flatten
from tests.engine.problems import blobs, default_stop, exactly, network, surface, trainer
from workbench import plugins
from workbench.arrays import FloatArray
from workbench.config.compose import single_request
from workbench.engine import train as training
from workbench.engine.algebra.vectors import combine
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.objective import update_gradient
from workbench.engine.spec import SearchSpec
from workbench.engine.stop_reasons import GOING
from workbench.plugins.plugin import PluginError

PARTS = {"n_val": 30, "n_test": 10}
TASKS = {"regression": surface(190, outputs=2, noise=0.2, **PARTS), "classes": blobs(190, **PARTS)}
both_tasks = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def descent(weights, problem, rate=0.3):
    while True:
        weights -= rate * problem.gradient(weights)
        yield weights


def marquardt(weights, problem, mu=0.001):
    while True:
        j, e, before = problem.jacobian(weights), problem.errors(weights), problem.loss(weights)
        while mu <= 1e10:
            trial = weights - np.linalg.solve(j.T @ j + mu * np.eye(len(weights)), j.T @ e)
            if problem.loss(trial) < before:
                break
            mu *= 10
        else:
            return
        weights, mu = trial, mu / 10
        yield weights


def spec_of(code, **defaults):
    plugins.trainer(**defaults)(code)
    return single_request({"trainer": code.__name__.lower()}).spec.trainer


def trained(spec, task=TASKS["regression"], stop=None, seed=0, **options):
    return training.train(task, *network(task), spec, stop or exactly(5), seed, **options)


def assert_alike(ours, theirs, tolerance):
    assert (ours.stop_reason, ours.best_epoch) == (theirs.stop_reason, theirs.best_epoch)
    for key in filter(lambda name: "/" in name, theirs.history):
        assert_allclose(ours.history[key], theirs.history[key], rtol=tolerance, err_msg=key)
    assert_allclose(flatten(ours.layers), flatten(theirs.layers), atol=1000 * tolerance)


@both_tasks
@pytest.mark.parametrize("decay", [0.0, 0.001])
@pytest.mark.parametrize("rules", [{}, {"patience": 1}, {"goal": 0.15}, {"min_grad": 0.03}])
def test_gradient_descent_gives_the_errors_of_gd(task, decay, rules):
    stop = default_stop("gd", **{"epochs": 1100} | rules)
    ours = trained(replace(spec_of(descent), weight_decay=decay), task, stop)
    theirs = trained(trainer("gd", learning_rate=0.3, weight_decay=decay), task, stop)
    assert_alike(ours, theirs, 1e-9)
    assert_allclose(ours.history["gradient"], theirs.history["gradient"], rtol=1e-9)
    assert ours.val_optimism == pytest.approx(theirs.val_optimism)


@both_tasks
@pytest.mark.parametrize("decay", [0.0, 0.001])
def test_lm_from_the_jacobian_matches_lm(task, decay):
    stop = default_stop("lm", epochs=15)
    ours = trained(replace(spec_of(marquardt), weight_decay=decay), task, stop)
    assert ours.epochs > 6
    assert_alike(ours, trained(trainer("lm", weight_decay=decay), task, stop), 1e-7)


def test_the_problem_agrees_with_plain_numpy():
    task = surface(150, outputs=3)
    plain, rows = Plain(task, *network(task)), np.array([149, 3, 3, 70])

    def probe(weights, problem):
        w = weights + problem.rng.normal(size=len(weights))
        errors = lambda v: (plain.outputs(v) - plain.t).ravel()  # noqa: E731
        assert_allclose(problem.gradient(w, rows), plain.gradient(w, rows), atol=1e-12)
        assert_allclose(problem.jacobian(w), derivative(errors, w), atol=1e-12)
        assert_allclose(problem.errors(w), errors(w), atol=1e-12)
        assert problem.loss(w) == pytest.approx(plain.value(w))
        assert_array_equal(flatten(problem.layers(w)), w)
        assert problem.n_rows == 150
        yield weights
        problem.gradient(w)  # which must not become the result

    result = trained(spec_of(probe), task)
    assert result.stop_reason == "finished"
    assert_array_equal(flatten(result.layers), plain.start)
    assert np.ptp(result.history["mse/train"]) == np.ptp(result.history["gradient"]) == 0


def test_draws_follow_the_seed_however_the_run_is_sliced(monkeypatch):
    def wander(weights, problem):
        while True:
            yield weights + problem.rng.normal(size=len(weights))

    spec, heard = spec_of(wander), []
    first, other = (trained(spec, stop=exactly(30), seed=seed) for seed in (1, 2))
    monkeypatch.setattr(training, "_SLICE_SECONDS", 1e-7)
    monkeypatch.setattr(training, "_FIRST_CAPACITY", 2)
    sliced = trained(spec, stop=exactly(30), seed=1, on_progress=lambda *now: heard.append(now))
    assert_alike(first, sliced, 0)
    assert heard == list(enumerate(first.history["mse/train"][:-1]))
    assert (flatten(first.layers) != flatten(other.layers)).all()


def test_the_clock_counts_the_plug_ins_own_time():
    def slow(weights, problem):
        while True:
            time.sleep(0.01)
            yield weights

    result = trained(spec_of(slow), stop=replace(exactly(1000), seconds=0.03))
    assert result.stop_reason == "time"
    assert result.epochs <= 3


def test_a_search_that_returns_hands_over_to_the_trainer():
    def once(weights, problem):
        yield weights / 2

    result = trained(trainer("lm"), search=SearchSpec(spec_of(once), 50))
    assert (result.stop_reason, result.epochs) == ("epochs", 7)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_overflow_is_divergence_as_for_gd():
    ours = trained(spec_of(descent, rate=1e3), stop=exactly(500))
    theirs = trained(trainer("gd", learning_rate=1e3), stop=exactly(500))
    assert (ours.stop_reason, ours.epochs) == ("diverged", theirs.epochs)


def raises(weights, problem):
    yield np.linalg.inv(np.zeros((2, 2)))


def leaves(weights, problem):
    yield sys.exit("enough")


def spoils(weights, problem):
    yield weights
    yield weights * np.nan


def shortens(weights, problem):
    yield weights[1:]


def forgets(weights, problem):
    yield


def pairs(weights, problem):
    yield weights, 0.1


def returns(weights, problem):
    return weights


def misasks(weights, problem):
    yield problem.gradient(weights[:, None])


def overreaches(weights, problem):
    yield problem.gradient(weights, [problem.n_rows])


@pytest.mark.parametrize(
    ("code", "problem", "line"),
    [
        (raises, "failed with LinAlgError: Singular matrix", "np.linalg.inv"),
        (leaves, "failed with SystemExit: enough", "sys.exit"),
        (spoils, "yielded NaN in epoch 2", "yield weights * np.nan"),
        (shortens, "of shape (27,); found shape (26,)", "yield weights[1:]"),
        (forgets, "yielded nothing", "yield"),
        (pairs, "yielded the wrong thing", "yield weights, 0.1"),
        (returns, "must yield the weights", "def returns("),
        (misasks, "found shape (27, 1)", "weights[:, None]"),
        (overreaches, "whole numbers from 0 to 149", "[problem.n_rows]"),
    ],
)
def test_a_fault_names_the_users_line(code, problem, line):
    with pytest.raises(PluginError) as caught:
        trained(spec_of(code))
    said, _, shown = str(caught.value).partition(" of test_trainers.py: ")
    assert said.startswith(f"The trainer {code.__name__} ")
    assert problem in said
    assert line in shown


def move(net, rate):
    combine(net.weights, 1.0, net.weights, -rate, net.gradient, net.n_weights)


class Memory(Struct):
    last: FloatArray


def test_a_compiled_trainer_gives_the_errors_of_gd_and_may_be_redefined():
    def define(**fields):
        state_class = type("State", (Struct,), {"__annotations__": fields})

        class Compiled(NamedTuple):
            rate: float

            def start(self, net):
                update_gradient(net)
                return state_class(rate=self.rate)

            def step(self, state: state_class, net: Network) -> int:
                move(net, state.rate)
                update_gradient(net)
                return GOING

        return spec_of(Compiled, rate=0.3)

    theirs = trained(trainer("gd", learning_rate=0.3))
    assert_alike(trained(define(rate=float)), theirs, 0)
    assert_alike(trained(define(spare=float, rate=float)), theirs, 0)


class Measures(NamedTuple):
    def start(self, net):
        return Memory(last=zeros(net.n_weights))

    def step(self, state: Memory, net: Network) -> int:
        return len(state.last)


class Unallocated(NamedTuple):
    def start(self, net):
        return Memory()

    def step(self, state: Memory, net: Network) -> int:
        state.last[0] = 1.0
        return GOING


class Unannotated(NamedTuple):
    def start(self, net):
        return Memory()

    def step(self, state, net):
        return GOING


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (Measures, r"cannot be compiled: .*len.* of test_trainers.py: return len\(state.last\)"),
        (Unallocated, "must give its state's last a value in start"),
        (Unannotated, r"needs the method step\(self, state: "),
    ],
)
def test_a_compiled_trainer_that_would_crash_is_refused(code, message):
    with pytest.raises(PluginError, match=message):
        trained(spec_of(code))
