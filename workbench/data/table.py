"""A table that has been read, and the roles of its columns."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import IntArray
from workbench.data.spec import Task

# Numbers are float64 with NaN for missing; words are objects, each a str or None for missing.
Column = NDArray[Any]


def holds_words(column: Column) -> bool:
    return column.dtype == np.dtype(object)


@dataclass(frozen=True, eq=False)
class Table:
    """Every column and row with values, whether or not a run uses them."""

    columns: dict[str, Column]
    row_numbers: IntArray  # each row's 1-based place in the user's file, for messages
    dates: frozenset[str]  # columns held as days since 1970-01-01
    digest: str  # of the names and values alone

    def __len__(self) -> int:
        return len(self.row_numbers)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its roles settled. A class target holds words; rows may lack a target."""

    name: str
    table: Table
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    task: Task
    # What was read, and each row or column left out and why: a few lines for the user.
    notes: tuple[str, ...] = ()


def make_table(
    columns: Mapping[str, Column],
    row_numbers: IntArray | None = None,
    dates: frozenset[str] = frozenset(),
) -> Table:
    """A table of equally long columns. Rows are numbered from 1 unless `row_numbers` is given."""
    held = {
        name: column if holds_words(column) else np.ascontiguousarray(column, dtype=np.float64)
        for name, column in columns.items()
    }
    if row_numbers is None:
        row_numbers = np.arange(1, len(next(iter(held.values()))) + 1)
    return Table(held, np.asarray(row_numbers, dtype=np.int64), dates, _digest(held, dates))


def _digest(columns: Mapping[str, Column], dates: frozenset[str]) -> str:
    digest = hashlib.sha256()
    for name, column in columns.items():
        digest.update(json.dumps([name, name in dates, len(column)]).encode())
        if holds_words(column):
            digest.update(json.dumps(column.tolist()).encode())
        else:
            # Zero and NaN each have several bit patterns, which must hash alike.
            values = (column + 0.0).astype("<f8", copy=False)
            values[np.isnan(values)] = np.nan
            digest.update(values.data)
    return digest.hexdigest()[:32]
