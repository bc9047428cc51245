"""Which rows train, which validate and which test."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import IntArray
from workbench.data.columns import find_column
from workbench.data.spec import SplitSpec
from workbench.data.table import Dataset
from workbench.errors import InputError
from workbench.spelling import fold
from workbench.standalone import is_missing

Codes = NDArray[np.integer]

FORMAT_VERSION = 1
_PARTS = ("train", "val", "test")
_SPELLINGS = (
    "train training trn tr learn learning 训练 訓練",
    "val valid validate validation va dev 验证 驗證",
    "test testing tst te holdout 测试 測試",
)
_PART_OF = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}


@dataclass(frozen=True, eq=False)
class Split:
    """0-based rows of the table, each part in the table's order."""

    train: IntArray
    val: IntArray
    test: IntArray

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for rows in (self.train, self.val, self.test):
            digest.update(len(rows).to_bytes(8, "little"))
            digest.update(np.ascontiguousarray(rows, "<i8").data)
        return digest.hexdigest()[:16]

    def to_json(self) -> bytes:
        parts = {part: getattr(self, part).tolist() for part in _PARTS}
        return json.dumps({"version": FORMAT_VERSION, **parts}, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Split":
        document = json.loads(content)
        if document["version"] > FORMAT_VERSION:
            raise InputError("This split was stored by a newer workbench: upgrade bp-workbench.")
        return cls(*(np.array(document[part], dtype=np.int64) for part in _PARTS))


def make_split(dataset: Dataset, spec: SplitSpec) -> Split:
    """Rows with no target are in no part."""
    gaps = [is_missing(dataset.table.columns[name]) for name in dataset.targets]
    rows = np.flatnonzero(~np.logical_or.reduce(gaps))
    if not len(rows):
        raise InputError(f"No row of {dataset.name} has a value for every target.")
    if spec.name == "none":
        return Split(rows, rows[:0], rows[:0])
    if spec.name == "given":
        return _given(dataset, rows, spec.column)
    if (spec.val or 0) + (spec.test or 0) >= 1:
        raise InputError("split.val and split.test leave no training rows: keep their sum below 1.")

    # Without classes, all rows count as one class.
    stratified = dataset.task == "classification" and spec.name != "block"
    classes = _class_codes(dataset, rows) if stratified else np.zeros(len(rows), np.uint8)
    n_test, n_val = _count(spec.test, len(rows)), _count(spec.val, len(rows))
    if len(rows) - n_test - n_val < max(2, classes.max() + 1):
        raise InputError(
            f"{dataset.name} has too few rows ({len(rows)}) to hold some out and still train"
            f"{' on every class' if stratified else ''}. split=none trains on all of them."
        )
    if spec.name == "block":
        return Split(*np.split(rows, [len(rows) - n_test - n_val, len(rows) - n_test]))

    order = np.random.default_rng(spec.seed or 0).permutation(len(rows))
    if stratified:
        order = _interleave(order, classes)
    rest = order[n_test:]
    part = np.zeros(len(rows), np.int8)
    part[order[:n_test]] = 2
    part[_fold(rest, classes, spec) if spec.name == "kfold" else rest[:n_val]] = 1
    return _split_by(part, rows)


def _split_by(part: Codes, rows: IntArray) -> Split:
    return Split(*(rows.compress(part == k) for k in range(len(_PARTS))))


def _count(share: float | None, n_rows: int) -> int:
    """A part that was asked for gets at least one row."""
    return max(1, int(share * n_rows + 0.5)) if share else 0


def _class_codes(dataset: Dataset, rows: IntArray) -> Codes:
    """In order of appearance. NumPy sorts narrow integers fastest."""
    labels = dataset.table.columns[dataset.targets[0]][rows].tolist()
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    return np.fromiter(map(codes.__getitem__, labels), np.min_scalar_type(len(codes)), len(rows))


def _by_class(order: IntArray, classes: Codes) -> IntArray:
    return order[np.argsort(classes[order], kind="stable")]


def _interleave(order: IntArray, classes: Codes) -> IntArray:
    """Reorder so that any stretch holds the classes in proportion, and one of each comes last."""
    sizes = np.bincount(classes)
    rank = np.empty_like(order)
    rank[_by_class(order, classes)] = np.arange(len(order))
    rank -= (np.cumsum(sizes) - sizes)[classes]
    place = np.where(rank == sizes[classes] - 1, np.inf, (rank + 0.5) / sizes[classes])
    return order[np.argsort(place[order], kind="stable")]


def _fold(order: IntArray, classes: Codes, spec: SplitSpec) -> IntArray:
    """Deal the rows out class by class. The only row of a class always trains."""
    folds, number = spec.folds or 0, spec.fold or 0
    if number >= folds:
        raise InputError(f"split.fold counts from 0, so it is at most {folds - 1}; found {number}.")
    rotating = order[np.bincount(classes[order])[classes[order]] > 1]
    if folds > len(rotating):
        raise InputError(
            f"split.folds is {folds}, but only {len(rotating)} rows can take turns in validation."
        )
    return _by_class(rotating, classes)[number::folds]


def _given(dataset: Dataset, rows: IntArray, wanted: str | None) -> Split:
    if not wanted:
        raise InputError("split=given needs split.column, a column that says train, val or test.")
    table = dataset.table
    name = find_column(list(table.columns), wanted, "split.column")
    cells = table.columns[name][rows].tolist()
    part_of = {cell: _part_named(str(cell)) for cell in set(cells)}
    part = np.array([part_of[cell] for cell in cells])
    if (part < 0).any():
        first = int(part.argmin())
        found = "an empty cell" if cells[first] is None else repr(cells[first])
        raise InputError(
            f"Row {table.row_numbers[rows[first]]}, column {name!r}: split.column needs train, "
            f"val or test; found {found}."
        )
    if part.all():
        raise InputError(f"No row with a target says train in column {name!r} (split.column).")
    return _split_by(part, rows)


def _part_named(cell: str) -> int:
    word = re.sub(r"[\W_]", "", fold(cell))
    return _PART_OF.get(re.sub("(set|data|集)$", "", word), -1)
