"""The rows that the search validates on, and those that the final networks train on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workbench.data.spec import SplitSpec
from workbench.data.split import Split, make_split
from workbench.data.table import Dataset, make_table
from workbench.errors import InputError

FEWEST_ROWS = 6
_FOLDS = 5
# Below this, a fifth of the rows is too much to take from training.
_ROWS_FOR_TEN_FOLDS = 200


class Fold(NamedTuple):
    spec: SplitSpec
    split: Split


@dataclass(frozen=True)
class Folds:
    trials: list[Fold]
    final: Fold  # trains on every row but the test rows


def make_folds(dataset: Dataset, asked: SplitSpec) -> Folds:
    """Rows in order, or in parts that the user gave, keep any validation part that they have."""
    if asked.name in ("block", "given"):
        split = make_split(dataset, asked)
        rest = np.union1d(split.train, split.val)
        final = Fold(replace(asked, val=0.0), Split(rest, rest[:0], split.test))
        if len(split.val) > 1:
            return Folds([Fold(asked, split)], final)
    else:
        whole = SplitSpec("random", 0.0, asked.test or 0.0, asked.seed or 0, balance=asked.balance)
        final = Fold(whole, make_split(dataset, whole))

    rows = len(final.split.train)
    if rows < FEWEST_ROWS:
        raise InputError(
            f"fit needs at least {FEWEST_ROWS} rows beside the test rows; "
            f"{dataset.name} has {rows}."
        )
    count = asked.folds or min(rows // 2, 2 * _FOLDS if rows < _ROWS_FOR_TEN_FOLDS else _FOLDS)
    specs = [replace(final.spec, val=None, folds=count, fold=k) for k in range(count)]
    if final.spec.name == "random":
        specs = [replace(spec, name="kfold") for spec in specs]
        return Folds([Fold(spec, make_split(dataset, spec)) for spec in specs], final)
    return Folds([Fold(spec, _fold_within(dataset, final.split, spec)) for spec in specs], final)


def _fold_within(dataset: Dataset, split: Split, spec: SplitSpec) -> Split:
    """One fold of a split's training rows."""
    rows = split.train
    targets = make_table({name: dataset.table.columns[name][rows] for name in dataset.targets})
    inner = make_split(replace(dataset, table=targets), replace(spec, name="kfold", test=0.0))
    return Split(rows[inner.train], rows[inner.val], split.test)
