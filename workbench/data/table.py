"""A table that has been read, and the roles of its columns."""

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
