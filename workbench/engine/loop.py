"""The one training loop: record, keep the best weights, test for stopping, step."""

import math

from workbench.arrays import FloatArray, IntArray
from workbench.engine.algebra.vectors import copy, dot
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.simd import STRIP
from workbench.engine.native.structs import Struct
from workbench.engine.native.system import call, clock
from workbench.engine.network import Network
from workbench.engine.objective import objective, pass_rows
from workbench.engine.scores import EpochScorer, score
from workbench.engine.stop_reasons import (
    DIVERGED,
    EPOCHS,
    GOAL,
    GOING,
    GRADIENT,
    TIME,
    VALIDATION,
)

FOLDS = 8
FIRST_SCORE = 2  # history columns: seconds, gradient, each part's scores, the trainers' own


class Phase(Struct):
    """One trainer's turn: the search's or the main trainer's."""

    step: int  # the address of its kernel, or 0 if Python takes the steps
    awaits_step: bool  # from Python, within a slice that began at `origin` and ends at `pause`
    origin: float
    pause: float
    settings: FloatArray
    state: FloatArray
    n_records: int
    records: IntArray  # pairs of a position in the state and a history column
    verdict: int  # from the last step

    # The stop rules. One that is off has a limit that is never reached.
    last_epoch: int
    goal: float
    seconds: float
    min_grad: float
    patience: int
    rise: float
    lowest: float  # validation error
    failures: int


class Run(Struct):
    net: Network
    scorer: EpochScorer
    n_val: int
    n_test: int
    epoch: int
    seconds: float
    history: FloatArray  # a row per epoch
    capacity: int
    columns: int

    weight_decay: float  # the main trainer's, so that all epochs are judged alike
    best_weights: FloatArray
    best_error: float
    best_epoch: int
    # For each fold of the validation rows: the lowest error on the others, and its own error then.
    lowest_elsewhere: FloatArray
    cross_fitted: FloatArray


@kernel
def update_outputs(run: Run) -> None:
    """Brings every row's outputs up to `net.weights`. A trainer has usually done its own rows."""
    net = run.net
    for i in range(net.n_weights):
        if net.evaluated[i] != net.weights[i]:
            objective(net, net.weights)
            break
    if run.n_val + run.n_test:
        pass_rows(net, net.first_held_out, net.first_held_out + run.n_val + run.n_test, False)


@inlined
def _cross_fit(run: Run, error: float) -> None:
    for fold in range(FOLDS):
        own = 0.0
        for lane in range(fold, STRIP, FOLDS):
            own += run.scorer.watched[lane] / run.n_val
        if error - own < run.lowest_elsewhere[fold]:
            run.lowest_elsewhere[fold], run.cross_fitted[fold] = error - own, own


@inlined
def _record(run: Run, phase: Phase, row: FloatArray) -> float:
    """Returns the watched validation error."""
    net, watched = run.net, math.inf
    update_outputs(run)
    row[1] = net.gradient_norm
    column = FIRST_SCORE + score(run.scorer, net, 0, net.n_train, row[FIRST_SCORE:])
    if run.n_val:
        written = score(run.scorer, net, net.first_held_out, run.n_val, row[column:])
        error = row[column + written - 1 if net.is_softmax else column]
        column += written
        if error < math.inf:
            watched = error
            _cross_fit(run, error)
    if run.n_test:
        score(run.scorer, net, net.first_held_out + run.n_val, run.n_test, row[column:])
    for i in range(phase.n_records):
        row[phase.records[2 * i + 1]] = phase.state[phase.records[2 * i]]
    return watched


@inlined
def _judge(run: Run, phase: Phase, train_mse: float, watched: float) -> int:
    net = run.net
    # With no weight decay, 0 · ∞ still exposes weights that have overflowed.
    value = net.loss + run.weight_decay * dot(net.weights, net.weights, net.n_weights)
    if not value < math.inf:
        return DIVERGED
    error = watched if run.n_val else value
    if error < run.best_error:
        run.best_error, run.best_epoch = error, run.epoch
        copy(run.best_weights, net.weights, net.n_weights)
    if watched < phase.lowest:
        phase.lowest, phase.failures = watched, 0
    elif watched > phase.lowest:
        phase.failures += 1

    if train_mse <= phase.goal:
        return GOAL
    if run.epoch >= phase.last_epoch:
        return EPOCHS
    if run.seconds >= phase.seconds:
        return TIME
    if net.gradient_norm < phase.min_grad:
        return GRADIENT
    if phase.verdict != GOING:
        return phase.verdict
    if phase.failures >= phase.patience or watched > phase.lowest * (1 + phase.rise):
        return VALIDATION
    return GOING


@kernel
def advance(run: Run, phase: Phase, slice_seconds: float) -> int:
    """Returns why training stopped, or GOING: the slice is over, the history is full, or the
    phase awaits a step."""
    if not phase.awaits_step:
        phase.origin, phase.pause = clock() - run.seconds, run.seconds + slice_seconds
    origin, pause, phase.awaits_step = phase.origin, phase.pause, False
    while run.epoch < run.capacity and run.seconds < pause:
        row = run.history[run.epoch * run.columns :]
        watched = _record(run, phase, row)
        run.seconds = row[0] = clock() - origin
        reason = _judge(run, phase, row[FIRST_SCORE], watched)
        if reason != GOING:
            return reason
        run.epoch += 1
        if not phase.step:
            phase.awaits_step = True
            return GOING
        phase.verdict = call(phase.step, phase.settings, phase.state, run.net)
    run.seconds = clock() - origin
    return GOING
