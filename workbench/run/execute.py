"""Trains a job and makes its record. Commands, the Python API and every worker call this."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from workbench.data.prepare import Prepared
from workbench.data.splitting.split import PARTS
from workbench.data.table import Dataset
from workbench.engine.initial import initial_layers
from workbench.engine.network import count_weights
from workbench.engine.problem import Problem, Trained
from workbench.engine.train import Spares, train
from workbench.model.backtest import Backtest, backtests, fit_bands
from workbench.model.ensemble import Member, model_to_json
from workbench.model.model import Model
from workbench.plugins.plugin import PluginError
from workbench.run import names
from workbench.run.history import history_csv
from workbench.run.job import Job, Preparation, layer_sizes
from workbench.run.per_target import joined, single_target
from workbench.run.record import (
    RunRecord,
    failed_record,
    job_record,
    logged_epochs,
    one_line,
    storable_results,
    thinned,
)
from workbench.run.scores import Scorer, forecast_predictions, forecast_results, plugin_results

OnProgress = Callable[[int, float], None]
# A batch returns after this long, so that slow runs are stored as they finish.
BATCH_SECONDS = 0.25


class AbandonedError(Exception):
    """Raised by `on_progress` to give up the run in hand and return those that are done."""


class Worker:
    def __init__(
        self,
        datasets: Mapping[str, Dataset],
        threads: int = 1,
        on_progress: OnProgress | None = None,
        prepared: dict[str, Prepared] | None = None,
    ) -> None:
        """Tables that are already `prepared` are taken out of that dictionary as they are used."""
        self._handed = prepared or {}
        self._datasets = datasets
        self._threads = threads
        self._on_progress = on_progress
        self._prepared: dict[str, tuple[Prepared, Scorer]] = {}
        self._spares: Spares = {}

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        """Finding them takes as long as several small runs."""
        return ThreadpoolController()

    def run_batch(self, jobs: Sequence[Job]) -> list[RunRecord]:
        """The records of as many of the first jobs as fit in the time."""
        deadline = time.monotonic() + BATCH_SECONDS
        records = []
        # BLAS rounds differently with more threads, and results must not depend on the workers.
        with self._libraries.limit(limits=1):
            for job in jobs:
                try:
                    records.append(self.run(job))
                except AbandonedError:
                    break
                except PluginError as error:
                    records.append(failed_record(job, str(error)))
                except Exception as error:
                    records.append(failed_record(job, f"{type(error).__name__}: {error}"))
                if time.monotonic() > deadline:
                    break
        return records

    def run(self, job: Job) -> RunRecord:
        started = time.time()
        spec = job.setup.spec
        prepared, scorer = self._prepare(job.setup.preparation)
        problem = prepared.problem
        sizes = layer_sizes(spec.network, problem)
        networks = problem.targets.shape[1] // sizes[-1]
        if networks == 1:
            trained = self._train(job, problem, sizes)
        else:
            targets = range(networks)
            trained = joined([self._train(job, single_target(problem, k), sizes) for k in targets])

        dataset = self._datasets[job.setup.preparation.dataset_key]
        network = Member(prepared.encoder, spec.network.activations, trained.layers)
        model = Model((network,), reading=dataset.reading)
        results = _training_results(trained, problem)
        if spec.forecast:
            tests = backtests(model, dataset, job.setup.preparation.split)
            results |= forecast_results(tests) | _forecast_optimism(trained, tests)
            model = replace(model, bands=fit_bands(tests["val"]) if "val" in tests else None)
            predictions = forecast_predictions(tests)
            trained = _with_one_step_curves(trained)
        else:
            with np.errstate(all="ignore"):
                values = prepared.encoder.decode(trained.outputs)
            results |= scorer.score(values)
            predictions = scorer.predictions(values)
        measured, faults = plugin_results(job.setup.metrics, predictions)
        results |= measured
        tags = {names.STOP_REASON: trained.stop_reason, names.THREADS: str(trained.threads)}
        tags |= {names.METRIC_FAILURE: one_line(" ".join(faults))} if faults else {}
        results[names.WEIGHTS] = float(networks * count_weights(sizes))
        artifacts = {names.HISTORY_FILE: history_csv(trained.history)}
        if math.isfinite(results[names.TRAIN_MSE]) and _finite(trained):
            artifacts[names.MODEL_FILE] = model_to_json(model)
        searched = spec.search.epochs if spec.search else 0
        budget = 0 if spec.stop.epochs is None else spec.stop.epochs + searched
        steps = logged_epochs(budget, trained.best_epoch, trained.epochs)
        return job_record(
            job,
            started,
            tags=tags,
            results=storable_results(results),
            steps=steps,
            curves=thinned(trained.history, steps),
            artifacts=artifacts,
        )

    def _prepare(self, preparation: Preparation) -> tuple[Prepared, Scorer]:
        # Jobs arrive grouped by preparation, so the latest one is all that is worth keeping.
        ready = self._prepared.get(preparation.key)
        if ready is None:
            dataset = self._datasets[preparation.dataset_key]
            prepared = self._handed.pop(preparation.key, None) or preparation.apply(dataset)
            ready = prepared, Scorer(dataset, preparation.split, prepared)
            self._prepared = {preparation.key: ready}
        return ready

    def _train(self, job: Job, problem: Problem, sizes: tuple[int, ...]) -> Trained:
        spec = job.setup.spec
        activations = spec.network.activations
        layers = job.setup.start or initial_layers(spec.init, sizes, activations, problem, job.seed)
        return train(
            problem,
            activations,
            layers,
            spec.trainer,
            spec.stop,
            job.seed,
            search=spec.search,
            threads=self._threads,
            on_progress=self._on_progress,
            spares=None if spec.network.per_target else self._spares,
        )


def _finite(trained: Trained) -> bool:
    return all(np.isfinite(values).all() for layer in trained.layers for values in layer)


def _with_one_step_curves(trained: Trained) -> Trained:
    """The name `mse` is kept for errors in the target's units, which these are not."""
    renamed = {names.curve("mse", part): names.curve(names.ONE_STEP_LOSS, part) for part in PARTS}
    history = {renamed.get(key, key): values for key, values in trained.history.items()}
    return replace(trained, history=history)


def _forecast_optimism(trained: Trained, tests: Mapping[str, Backtest]) -> dict[str, float]:
    """The engine measures it one step ahead, on the scaled series. Its share carries over."""
    if "val" not in tests or not trained.val_optimism:
        return {}
    one_step = float(trained.history[names.curve("mse", "val")][trained.best_epoch])
    return {names.VAL_OPTIMISM: tests["val"].mse * trained.val_optimism / (one_step or math.inf)}


def _training_results(trained: Trained, problem: Problem) -> dict[str, float]:
    history = trained.history
    results = {
        names.EPOCHS: float(trained.epochs),
        names.BEST_EPOCH: float(trained.best_epoch),
        names.SECONDS: float(history["seconds"][-1]),
        names.INPUTS: float(problem.inputs.shape[1]),
        names.OUTPUTS: float(problem.targets.shape[1]),
    }
    if problem.n_val:
        results[names.VAL_OPTIMISM] = float(trained.val_optimism)
    if "effective_parameters" in history:
        effective = history["effective_parameters"][trained.best_epoch]
        results[names.EFFECTIVE_PARAMETERS] = float(effective)
    return results
