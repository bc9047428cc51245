"""Trains one network: sets up the compiled loop, runs it in slices and collects the result."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from workbench.arrays import FloatArray
from workbench.engine.cache import marker_file
from workbench.engine.compiled_plugin import plugin_state, plugin_step
from workbench.engine.crew import helping
from workbench.engine.loop import FIRST_SCORE, FOLDS, Phase, Run, advance, update_outputs
from workbench.engine.memory import affordable_threads
from workbench.engine.native.compiler import Kernel, bound, load_kernels
from workbench.engine.native.structs import Snapshot, Struct, pack, zeros
from workbench.engine.network import (
    BLOCK,
    as_layers,
    count_weights,
    layer_sizes,
    make_network,
    set_weights,
)
from workbench.engine.objective import attach_objective
from workbench.engine.problem import Layer, Problem, Trained
from workbench.engine.python_trainer import PythonTrainer
from workbench.engine.scores import make_scorer, score_names
from workbench.engine.spec import MOST_EPOCHS, SHARED_KERNELS, SearchSpec, StopSpec, TrainerSpec
from workbench.engine.stop_reasons import EPOCHS, FINISHED, GOING, STOP_REASONS
from workbench.engine.trainers import make_trainer, settings_class

Progress = Callable[[int, float], None]
# The memory of the last training, by what it was laid out for, and how it was before any use.
Spares = dict[object, tuple[Run, Snapshot]]

_SLICE_SECONDS = 0.1  # compiled code ignores Ctrl-C, so it returns this often
_MOST_REUSED = 50_000  # numbers in the table and weights; with more, setting up counts for little
_FIRST_CAPACITY = 1024  # epochs
_WORK_PER_THREAD = 150_000  # rows × weights; on less, a thread costs more than it gains


def train(
    problem: Problem,
    activations: tuple[str, ...],
    layers: list[Layer],
    trainer: TrainerSpec,
    stop: StopSpec,
    seed: int,
    *,
    search: SearchSpec | None = None,
    threads: int = 1,
    on_progress: Progress | None = None,
    spares: Spares | None = None,
) -> Trained:
    """Trains from `layers`, on at most `threads` threads.

    A search comes first in the history, and only the goal and the time limit cut it short.
    `on_progress(epoch, training MSE)` is called between slices, and may raise to abort.
    A caller that trains one small network many times saves time by passing the same `spares`.
    """
    turns = [(trainer, stop)]
    if search:
        rules = StopSpec(search.epochs, None, stop.goal, None, seconds=stop.seconds)
        turns.insert(0, (search.trainer, rules))
    for spec, _ in turns:
        compile_trainer(spec.compiled_as)

    sizes = layer_sizes(layers)
    threads = _useful_threads(threads, trainer, sizes, problem)
    shape = (problem, activations, tuple(layer.weights.shape for layer in layers), threads)
    unused: Snapshot | None
    # It is taken out while in use, so that threads may share the spares.
    if spares and (spare := spares.pop(shape, None)):
        run, unused = spare
        unused.restore()
        set_weights(run.net, layers)
    else:
        run = _make_run(problem, activations, layers, threads)
        small = problem.inputs.size + run.net.n_weights < _MOST_REUSED
        unused = Snapshot(run) if spares is not None and small else None
    net = run.net
    net.random_state, run.weight_decay = seed, trainer.weight_decay or 0.0
    run.best_weights[:] = net.weights
    scores = score_names(run.scorer, net)
    names = ["seconds", "gradient", *(f"{s}/{part}" for part in problem.parts for s in scores)]
    with helping(net.crew):
        for spec, rules in turns:
            net.weight_decay = spec.weight_decay or run.weight_decay
            reason = _take_turn(run, _start(run, spec, seed), rules, names, on_progress)
            if spec.plugin and not 0 <= reason < len(STOP_REASONS):
                raise spec.plugin.fault(f"must return GOING or NO_STEP from step; found {reason}")
            if reason not in (EPOCHS, FINISHED):
                break

    restore = stop.restore == "best"
    if restore:
        net.weights[:] = run.best_weights
        update_outputs(run)
    optimism = 0.0
    if restore and run.n_val > 1 and run.best_error < math.inf:
        optimism = max(float(run.cross_fitted.sum()) - run.best_error, 0.0)
    trained = Trained(
        layers=[Layer(w.copy(), b.copy()) for w, b in as_layers(net.weights, sizes)],
        outputs=_outputs(run),
        history=dict(zip(names, run.history[: run.epoch + 1].T.copy(), strict=True)),
        stop_reason=list(STOP_REASONS)[reason],
        best_epoch=run.best_epoch if restore else run.epoch,
        val_optimism=optimism,
        threads=threads,
    )
    if spares is not None and unused:
        spares.clear()
        spares[shape] = run, unused
    return trained


@cache
def compile_trainer(name: str) -> None:
    """Compiles a trainer, or loads it from the cache. Later calls cost nothing."""
    if name == SHARED_KERNELS:
        load_kernels()
    else:
        _step_kernel(name)
    with suppress(OSError):
        marker_file(name).touch()


@cache
def _step_kernel(name: str) -> Kernel:
    owner: Any = settings_class(name)
    load_kernels()
    step = Kernel(owner.step, owner)
    step.load()
    return step


def _useful_threads(
    most: int, trainer: TrainerSpec, sizes: tuple[int, ...], problem: Problem
) -> int:
    rows = problem.n_train
    threads = min(most, rows // BLOCK, rows * count_weights(sizes) // _WORK_PER_THREAD)
    return min(threads, affordable_threads(trainer, sizes, problem)) if threads > 1 else 1


def _make_run(
    problem: Problem, activations: tuple[str, ...], layers: list[Layer], threads: int
) -> Run:
    net = make_network(problem, activations, layers, threads)
    attach_objective(net)
    return Run(
        net=net,
        scorer=make_scorer(problem),
        n_val=problem.n_val,
        n_test=len(problem.inputs) - problem.n_train - problem.n_val,
        history=np.empty((0, 0)),
        best_weights=zeros(net.n_weights),
        best_error=math.inf,
        lowest_elsewhere=np.full(FOLDS, math.inf),
        cross_fitted=np.zeros(FOLDS),
    )


class _Started(NamedTuple):
    state: Struct
    settings: FloatArray
    address: int = 0  # of its compiled step
    python_step: Callable[[], int] | None = None


class _NoState(Struct):
    pass


def _start(run: Run, spec: TrainerSpec, seed: int) -> _Started:
    """The clock counts a trainer's start, but not its compiling."""
    trainer, plugin, net = make_trainer(spec), spec.plugin, run.net
    if plugin and trainer is None:
        begun = time.perf_counter()
        step = PythonTrainer(plugin, spec.settings, net, seed).step
        started = _Started(_NoState(), np.empty(0), python_step=step)
    else:
        address = (plugin_step(plugin) if plugin else _step_kernel(spec.name)).address
        begun = time.perf_counter()
        state = plugin_state(plugin, trainer, net) if plugin else trainer.start(net)
        started = _Started(state, pack(trainer), address)
    run.seconds += time.perf_counter() - begun
    return started


def _take_turn(
    run: Run, started: _Started, stop: StopSpec, names: list[str], on_progress: Progress | None
) -> int:
    """Runs one trainer from the current epoch, adding its columns to `names`."""
    state, python_step = started.state, started.python_step
    names += [name for name in state.recorded if name not in names]
    recorded = [(state.fields[name][0], names.index(name)) for name in state.recorded]
    phase = Phase(
        step=started.address,
        settings=started.settings,
        state=state,
        n_records=len(recorded),
        records=np.array(recorded, np.int64),
        verdict=GOING,
        last_epoch=run.epoch + (MOST_EPOCHS if stop.epochs is None else stop.epochs),
        goal=-math.inf if stop.goal is None else stop.goal,
        seconds=stop.seconds or math.inf,
        min_grad=stop.min_grad or 0.0,
        patience=stop.patience or MOST_EPOCHS + 1,
        rise=stop.rise or math.inf,
        lowest=math.inf,
    )
    run_slice = bound(advance, run, phase, _SLICE_SECONDS)
    while True:
        if run.epoch == run.capacity or run.columns < len(names):
            capacity = min(max(2 * run.epoch, _FIRST_CAPACITY), phase.last_epoch + 1)
            _grow_history(run, capacity, len(names))
        reason: int = run_slice()
        while python_step and phase.awaits_step:
            if (verdict := python_step()) != GOING:
                phase.verdict = verdict
            reason = run_slice()
        if reason != GOING:
            return reason
        if on_progress:
            on_progress(run.epoch - 1, float(run.history[run.epoch - 1, FIRST_SCORE]))


def _grow_history(run: Run, capacity: int, columns: int) -> None:
    history = np.full((capacity, columns), math.nan)
    history[: run.epoch, : run.columns] = run.history[: run.epoch]
    run.history, run.capacity, run.columns = history, capacity, columns


def _outputs(run: Run) -> FloatArray:
    net = run.net
    held_out = slice(net.first_held_out, net.first_held_out + run.n_val + run.n_test)
    return np.concatenate([net.outputs[:-1, : net.n_train].T, net.outputs[:-1, held_out].T])
