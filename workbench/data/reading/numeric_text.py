"""The short way through a text file of numbers alone: its cells are never held as text.

It gives up on anything that only the text could explain, such as a remark or a mistyped cell.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.arrays import FloatArray
from workbench.data.reading.shape import Row
from workbench.data.reading.values import has_values
from workbench.data.reading.words import Missing
from workbench.data.spec import DecimalMark

_BARE_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# Markers that start as numbers do would slow the reading of every negative number.
_GAPS = frozenset(gap for gap in Missing(()).spellings if not gap.startswith(("-", ".")))
_LAST_BYTES = 1_000


def looks_numeric(path: Path, top: Sequence[Row], separator: str) -> bool:
    """Judged by the top rows of data and the last line, since giving up late wastes a reading."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LAST_BYTES))
        end = file.read().decode("latin-1").splitlines()[-1]
    last = [cell.strip() for cell in end.split(separator)[1:]]
    cells = set(last).union(*top) - _GAPS
    return any(last) and all(map(_BARE_NUMBER.fullmatch, cells))


def read_numeric(
    read: Callable[..., pd.DataFrame], width: int, separator: str, decimal: DecimalMark | None
) -> list[pa.ChunkedArray] | None:
    mark = "," if decimal == "comma" else "."
    try:
        frame = read(names=range(width), dtype=np.float64, na_values=_GAPS, decimal=mark)
    except ValueError:
        return None
    columns = [column.to_numpy() for _, column in frame.items()]
    if _has_unclear_gaps(columns, separator):
        return None
    return [pa.chunked_array([column]) for column in columns]


def _has_unclear_gaps(columns: Sequence[FloatArray], separator: str) -> bool:
    """An empty cell and NA read alike, but differ across a whole row or column, or among spaces."""
    if separator == " ":
        return any(np.isnan(column).any() for column in columns)
    empty_rows = np.flatnonzero(np.isnan(columns[0]))
    for column in columns:
        if not has_values(column):
            return True
        empty_rows = empty_rows[np.isnan(column[empty_rows])]
    return len(empty_rows) > 0
