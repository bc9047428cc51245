"""A second estimate, for undated rows whose neighbours share their errors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.spec import SplitSpec
from workbench.data.splitting.kinds import Fold
from workbench.data.splitting.order import neighbours_share
from workbench.data.splitting.settle import EQUAL_INPUTS, STRETCHES
from workbench.data.splitting.split import Split, stretches
from workbench.data.table import Dataset, SomeRows
from workbench.metrics import measure
from workbench.model.model import Model
from workbench.notes import Note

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


def _spec(spec: SplitSpec, number: int) -> SplitSpec:
    return replace(spec, name="kfold", val=None, folds=_STRETCHES, fold=number, group=STRETCHES)


def _without(split: Split, rows: IntArray) -> Split:
    return replace(split.without(rows), holds_for="new groups")
