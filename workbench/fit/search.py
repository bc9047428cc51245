"""The whole search: race the candidates, choose, refit on all rows and estimate the error."""

import math
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.arrays import FloatArray
from workbench.config.compose import single_request
from workbench.config.request import Request
from workbench.data.prepare import Prepared, prepare
from workbench.data.table import Dataset
from workbench.errors import InputError
from workbench.fit.candidates import Candidate, Menu, TableShape
from workbench.fit.choose import choose_ensemble
from workbench.fit.folds import Folds, make_folds
from workbench.fit.loss import Loss
from workbench.fit.race import Race, race
from workbench.fit.trials import Trials
from workbench.model.model import Model, PredictionInterval
from workbench.run.describe import usual_output
from workbench.run.job import Job
from workbench.run.spec import RunSpec
from workbench.sweeps.executors.start import start_executor
from workbench.sweeps.plan import Planner
from workbench.sweeps.progress import Progress
from workbench.sweeps.runner import Outcome, Runner, RunStore

COVERAGE = 0.9
_TRAINERS = ("br", "adam", "lm")
_SEEDS_PER_SHARE = 2
_ROWS_FOR_ONE_SEED = 4000
_SINGLE_RESTARTS = 5
_RUNS_AT_ONCE = 32  # about what one stage holds


@dataclass(frozen=True, eq=False)
class Refitted:
    model: Model
    jobs: list[Job]  # the runs that it is made of
    out_of_fold: FloatArray


@dataclass(frozen=True, eq=False)
class Found:
    dataset: Dataset
    folds: Folds
    prepared: Prepared  # the final split's rows
    race: Race
    ensemble: Refitted
    single: Refitted
    outcome: Outcome


class Search:
    """Checks its input when it is made, so that bad input stores nothing."""

    def __init__(self, request: Request, dataset: Dataset, command: str = "") -> None:
        spec = request.spec
        _refuse_fixed_choices(spec)
        self._request = request
        self._dataset = dataset
        self._planner = Planner(command, checks=False)
        self._planner.dataset_key(dataset)
        self._folds = make_folds(dataset, spec.split)
        output = usual_output(dataset.task)
        self._prepared = prepare(
            dataset, self._folds.final.split, spec.scale, spec.transform, output
        )

    def run(self, store: RunStore, study: str, progress: Progress) -> Found:
        execution, dataset, folds = self._request.execution, self._dataset, self._folds
        encoder, problem = self._prepared.encoder, self._prepared.problem
        shape = TableShape(
            problem.n_train,
            problem.inputs.shape[1],
            problem.targets.shape[1],
            problem.classification,
        )
        effort, datasets = execution.fit.effort, self._planner.datasets
        executor = start_executor(execution, self._planner, _RUNS_AT_ONCE, _TRAINERS)
        # BLAS threads would spin on the workers' cores, and round by their number.
        with closing(executor), threadpool_limits(1):
            runner = Runner(store, study, execution, datasets, progress)
            trials = Trials(
                self._request.spec, dataset, folds, self._planner, runner, store, executor
            )
            actual = encoder.actual(dataset.table.columns)
            result = race(trials, Menu(shape, effort), Loss(encoder), actual, effort)
            seeds = math.ceil(
                math.sqrt(effort) * (1 if shape.rows > _ROWS_FOR_ONE_SEED else _SEEDS_PER_SHARE)
            )
            ensemble = _refit_ensemble(trials, result, seeds)
            single = _refit_single(trials, result, ensemble.model)
        return Found(dataset, folds, self._prepared, result, ensemble, single, runner.outcome)


def _refuse_fixed_choices(spec: RunSpec) -> None:
    usual = single_request({"network.per_target": spec.network.per_target}).spec
    for key in ("trainer", "network", "init", "search", "scale", "stop"):
        if getattr(spec, key) != getattr(usual, key):
            raise InputError(f"fit chooses the {key} settings itself. To fix them, use sweep.")
    if spec.split.name == "random" and spec.split.val != usual.split.val:
        raise InputError("fit validates on folds, not on split.val; see split=kfold split.folds.")


def _refit(trials: Trials, seeds: Counter[Candidate], title: str) -> list[tuple[Job, Model]]:
    final = trials.folds.final
    jobs = [trials.job(each, final, seed) for each, count in seeds.items() for seed in range(count)]
    models = trials.train(jobs, title)
    trained = [(job, model) for job, model in zip(jobs, models, strict=True) if model]
    if not trained:
        raise InputError("No network could be trained on all the rows; `workbench runs` shows why.")
    return trained


def _chosen(
    trained: list[tuple[Job, Model]], out_of_fold: FloatArray, actual: FloatArray
) -> Refitted:
    members = tuple(model.members[0] for _, model in trained)
    # This quantile is the conformal one: the (n + 1) · coverage-th smallest of n errors.
    half_widths = np.quantile(np.abs(out_of_fold - actual), COVERAGE, axis=0, method="weibull")
    interval = (
        None if members[0].encoder.classes else PredictionInterval(COVERAGE, half_widths.tolist())
    )
    return Refitted(Model(members, interval), [job for job, _ in trained], out_of_fold)


def _refit_ensemble(trials: Trials, result: Race, seeds_per_share: int) -> Refitted:
    shares, out_of_fold = choose_ensemble(result.averages)
    if any(candidate.hidden for candidate in shares):
        shares = Counter(
            {candidate: count * seeds_per_share for candidate, count in shares.items()}
        )
    trained = _refit(trials, shares, "Training the ensemble")
    return _chosen(trained, out_of_fold, result.averages.actual)


def _refit_single(trials: Trials, result: Race, ensemble: Model) -> Refitted:
    """With no rows left to validate on, the restart nearest to the ensemble is the safest."""
    field = result.singles
    smallest = field.as_good_as_best()[0]
    restarts = Counter({smallest: _SINGLE_RESTARTS if smallest.hidden else 1})
    rows = trials.folds.final.split.train[:5000]
    consensus = trials.values(ensemble, rows)
    nearest = min(
        _refit(trials, restarts, "Training the single network"),
        key=lambda pair: np.mean(field.loss(trials.values(pair[1], rows), consensus)),
    )
    return _chosen([nearest], field.averaged(Counter([smallest])), field.actual)
