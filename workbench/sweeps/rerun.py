"""Trains a stored run again, from the store alone, and compares the results."""

import json
from dataclasses import dataclass

import numpy as np

from workbench.model.file import layers_from_json
from workbench.plugins import registry
from workbench.run import names
from workbench.run.record import RunRecord
from workbench.sweeps.executors.dispatch import Dispatcher
from workbench.sweeps.executors.inline import InlineExecutor
from workbench.sweeps.plan import Planner
from workbench.sweeps.progress import Progress
from workbench.sweeps.runner import compile_for
from workbench.sweeps.start import start_from
from workbench.sweeps.stored_run import ReadRun, dataset_from_file


@dataclass(frozen=True, eq=False)
class Rerun:
    record: RunRecord
    differences: dict[str, tuple[object, object]]  # stored, then new
    same_engine: bool


def _weights(model_file: bytes | None) -> list[float]:
    layers = layers_from_json(model_file) if model_file else []
    return [value for layer in layers for array in layer for value in array.ravel().tolist()]


def rerun(run: ReadRun, progress: Progress) -> Rerun:
    versions = json.loads(run.row.get(names.PLUGINS, "{}"))
    known = (each.as_it_stands() for each in registry.definitions() if each.kind == "metric")
    metrics = [metric for metric in known if versions.get(metric.title) == metric.version]
    planner = Planner(metrics=tuple(sorted(metrics, key=lambda metric: metric.name)))
    start = start_from(run.spec.init, run.start_file) if run.start_file else None
    job = planner.job(run.spec, run.dataset or dataset_from_file(run), start, run.split)
    executor = InlineExecutor(planner, int(run.row.get(names.THREADS, 1)))
    compile_for([job], executor, progress)
    records: list[RunRecord] = []
    with progress.tracking("Training", 1) as update:
        Dispatcher(executor, records.extend, update).run([job])
    (record,) = records

    differences: dict[str, tuple[object, object]] = {}
    for key in (names.STOP_REASON, names.FAILURE):
        if run.row.get(key) != record.tags.get(key):
            differences[key] = run.row.get(key), record.tags.get(key)
    for key, new in record.results.items():
        old = run.row.get(key, np.nan)
        if key != names.SECONDS and not np.array_equal(old, new, equal_nan=True):
            differences[key] = old, new
    weights = zip(
        _weights(run.model_file), _weights(record.artifacts.get(names.MODEL_FILE)), strict=False
    )
    furthest = max(weights, key=lambda pair: abs(pair[0] - pair[1]), default=(0, 0))
    if furthest[0] != furthest[1]:
        differences["the weight that differs most"] = furthest
    # A metric that is not loaded changes the identity too, so then that says nothing.
    telling = record.tags.get(names.PLUGINS) == run.row.get(names.PLUGINS)
    return Rerun(record, differences, job.identity == run.row[names.IDENTITY] or not telling)
