"""A table's cells as text, for every output format."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from workbench.report.blocks import Listing
from workbench.report.numbers import MISSING, format_value

_MOST_COLUMNS = 24  # the CSV file has them all


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None


@dataclass(frozen=True)
class CellGrid:
    headers: list[str]
    numeric: list[bool]  # per column
    rows: list[list[Cell]]
    note: str  # says what was cut, if anything
    has_all_rows: bool = True


def _cell(value: object, digits: int) -> Cell:
    if isinstance(value, bool | np.bool_):
        return Cell("yes" if value else "no")
    if value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value)):
        return Cell(MISSING)
    if isinstance(value, int | float | np.number):
        return Cell(format_value(value, digits), float(value))  # type: ignore[arg-type]
    return Cell(str(value))


def make_grid(listing: Listing) -> CellGrid:
    frame, digits = listing.frame, listing.digits
    shown = frame.iloc[: listing.most_rows, :_MOST_COLUMNS]
    rows = [[_cell(v, digits) for v in row] for row in shown.itertuples(index=False, name=None)]
    numeric = [any(row[i].number is not None for row in rows) for i in range(shown.shape[1])]
    cuts = [
        f"{kept:,} of {total:,} {what}"
        for kept, total, what in zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
        if kept < total
    ]
    note = f"The first {' and '.join(cuts)} are shown; the CSV file has all." if cuts else ""
    headers = [str(column) for column in shown.columns]
    return CellGrid(headers, numeric, rows, note, len(shown) == len(frame))
