"""A second estimate, for undated rows whose neighbours share their errors."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.spec import SplitSpec
from workbench.data.splitting.kinds import Fold
from workbench.data.splitting.order import neighbours_share
from workbench.data.splitting.settle import EQUAL_INPUTS, STRETCHES
from workbench.data.splitting.split import Split, stretches
from workbench.data.table import Dataset, SomeRows
from workbench.metrics import measure
from workbench.model.file import model_from_json
from workbench.model.model import Model
from workbench.notes import Note
from workbench.run import names
from workbench.run.execute import Worker
from workbench.sweeps.plan import Planner

if TYPE_CHECKING:
    from workbench.tracking.store import Store

_STRETCHES = 4


def check_stretches(
    dataset: Dataset,
    final: Fold,
    rows: IntArray,
    errors: FloatArray,
    train: Callable[[list[Fold]], list[Model | None]],
) -> list[Note]:
    """`errors` are those of `rows`, none of which is a test row. `train` is called only at need."""
    spec, split = final
    at_random = split.holds_for == "new rows" or spec.group == EQUAL_INPUTS
    # The rows of a curve are in the order of its one input, and nothing comes after them.
    if not (at_random and spec.name in ("random", "kfold") and len(dataset.inputs) > 1):
        return []
    order = np.argsort(rows)
    firsts = order[np.sort(np.unique(split.groups_of(rows[order]), return_index=True)[1])]
    if dataset.task == "classification" or not neighbours_share(
        errors[firsts[:-1]], errors[firsts[1:]]
    ):
        return []
    known = np.union1d(split.train, split.val)
    stretch = stretches(split.groups_of(known), _STRETCHES)
    held = [known[stretch == number] for number in range(stretch.max() + 1)]
    folds = [
        Fold(_spec(spec, number), replace(_without(split, own), test=own))
        for number, own in enumerate(held)
    ]
    models = train(folds)
    if not all(models):
        return []
    pieces = zip(filter(None, models), held, strict=True)
    values = np.concatenate([model.values(SomeRows(dataset.table, own)) for model, own in pieces])
    actual = np.column_stack(
        [dataset.table.columns[n][np.concatenate(held)] for n in dataset.targets]
    )
    sizes = zip(dataset.targets, measure("rmse", actual, values), strict=True)
    text = (
        "Neighbouring rows share their errors. On held-out stretches of the file the RMSE is "
        f"{', '.join(f'{size:.3g} for {name}' for name, size in sizes)}. Expect that if the next "
        "rows are a new series or batch; split=block then tests on the last stretch."
    )
    return [Note("shared_errors", text, dataset.targets)]


def on_stretches(store: "Store", run_id: str, dataset: Dataset) -> list[Note]:
    from workbench.sweeps.stored_run import read_run

    if not store.find_run(run_id):
        return []
    run = read_run(store, run_id)
    if run.start_file or not run.model_file or not len(run.split.train):
        return []
    data = run.spec.data
    dataset = replace(dataset, inputs=data.inputs)
    model = model_from_json(run.model_file)
    rows = np.union1d(run.split.train, run.split.val)
    columns = SomeRows(dataset.table, rows)
    errors = model.values(columns) - model.members[0].encoder.actual(columns)

    def train(folds: list[Fold]) -> list[Model | None]:
        planner = Planner(checks=False)
        jobs = [planner.job(replace(run.spec, split=s), dataset, split=own) for s, own in folds]
        records = map(Worker(planner.datasets).run, jobs)
        files = [record.artifacts.get(names.MODEL_FILE) for record in records]
        return [model_from_json(file) if file else None for file in files]

    return check_stretches(dataset, Fold(run.spec.split, run.split), rows, errors, train)


def _spec(spec: SplitSpec, number: int) -> SplitSpec:
    return replace(spec, name="kfold", val=None, folds=_STRETCHES, fold=number, group=STRETCHES)


def _without(split: Split, rows: IntArray) -> Split:
    return replace(split.without(rows), holds_for="new groups")
