"""Reads a table that is given as plain Python values, with NumPy alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.reading.conventions import conventions_of
from workbench.data.reading.loose_cells import read_cells
from workbench.documents import ModelDocument
from workbench.standalone import input_kinds


def _as_array(cells: Any) -> NDArray[Any]:
    """Left to itself, NumPy would make text of the numbers in a list that also holds text."""
    array = np.atleast_1d(cells)
    return np.array(cells, dtype=object, ndmin=1) if array.dtype.kind == "U" else array


def by_name(names: Sequence[str], table: Any) -> dict[str, NDArray[Any]]:
    """Columns by name, from a list of dicts or from rows in the order of `names`."""
    if hasattr(table, "keys"):
        return {name: _as_array(table[name]) for name in table.keys()}  # noqa: SIM118
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        keys = dict.fromkeys(key for row in table for key in row)
        return {key: np.array([row.get(key) for row in table], dtype=object) for key in keys}
    rows = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    if rows.ndim < 2:
        rows = rows.reshape((-1, 1) if len(names) == 1 else (1, -1))
    if rows.shape[1:] != (len(names),):
        raise ValueError(f"Each row needs {len(names)} values, one for each input.")
    return dict(zip(names, rows.T, strict=True))


def read_columns(model: ModelDocument, table: Any) -> dict[str, NDArray[Any]]:
    """The model's inputs, from a dict of columns, a DataFrame, a list of dicts, or rows."""
    kinds = input_kinds(model)
    cells = by_name(list(kinds), table)
    if absent := [name for name in kinds if name not in cells]:
        raise ValueError(f"The table lacks the columns {absent}.")
    learnt = conventions_of(model)
    columns = {name: read_cells(name, kind, cells[name], learnt) for name, kind in kinds.items()}
    if len({len(column) for column in columns.values()}) > 1:
        raise ValueError("The table's columns differ in length.")
    return columns
