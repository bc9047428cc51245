"""Writes a table of results: to standard output, or to a file that a spreadsheet opens rightly."""

import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from workbench.data.reading.numbers import spell_number
from workbench.data.reading.parsing import parse_numbers
from workbench.data.reading.words import Missing, clean
from workbench.documents import DecimalMark
from workbench.errors import InputError
from workbench.model.destination import check_not_source, staged
from workbench.spreadsheet import MOST_COLUMNS, MOST_ROWS, csv_file, csv_text, set_text

# Labels that would not survive as numbers: 007, or more digits than a spreadsheet keeps.
_LABEL = re.compile(r"0\d.*|\d{16,}")
_ISO_DATE = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


class Dialect(NamedTuple):
    """Of the user's own table. A spreadsheet expects to get back what it saved."""

    decimal: DecimalMark | None = None  # in the frame's text
    semicolons: bool = False


def _numbers_in(column: pd.Series, mark: DecimalMark | None) -> dict[str, float]:
    """The value of each cell, for a column of text that holds only bare numbers and gaps."""
    missing = Missing(())
    cells = [c for c in column.unique() if isinstance(c, str) and not missing.among_numbers(c)]
    cleaned = list(map(clean, cells))
    if any(map(_LABEL.fullmatch, cleaned)):
        return {}
    parsed = parse_numbers(cleaned, [1] * len(cells), (), None, mark)
    if parsed.unit or not np.isfinite(parsed.found).all():
        return {}
    return dict(zip(cells, parsed.found.tolist(), strict=True))


def _write_delimited(
    frame: pd.DataFrame, stream: BinaryIO, dialect: Dialect, separator: str
) -> None:
    commas = dialect.decimal == "comma" or (dialect.semicolons and dialect.decimal is None)
    stream.write(csv_file(frame, separator=separator, decimal="," if commas else ".").encode())


def _write_csv(frame: pd.DataFrame, stream: BinaryIO, dialect: Dialect) -> None:
    if dialect.semicolons:
        return _write_delimited(frame, stream, dialect, ";")
    if dialect.decimal == "comma":
        frame = frame.apply(_with_points)
    stream.write(csv_file(frame).encode())
    return None


def _with_points(column: pd.Series) -> pd.Series:
    spelt = {cell: spell_number(value) for cell, value in _numbers_in(column, "comma").items()}
    return column.map(lambda cell: spelt.get(cell, cell)) if spelt else column


def _write_parquet(frame: pd.DataFrame, stream: BinaryIO, dialect: Dialect) -> None:
    # A spreadsheet's column may mix numbers and words, which Parquet cannot.
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == "object"}
    frame.astype(mixed).to_parquet(stream, index=False)


def _write_workbook(frame: pd.DataFrame, stream: BinaryIO, dialect: Dialect) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    if len(frame) >= MOST_ROWS or frame.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"A sheet holds at most {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns: write a .csv."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    for place, name in enumerate(frame.columns, start=1):
        width = min(40, max(19, len(str(name).encode()) + 2))
        sheet.column_dimensions[get_column_letter(place)].width = width

    def cell(value: object) -> object:
        zoned = isinstance(value, datetime) and value.tzinfo
        if zoned or (isinstance(value, float) and math.isinf(value)):  # which no sheet holds
            value = str(value)
        if isinstance(value, str):
            return set_text(WriteOnlyCell(sheet), value) if value else None
        return None if pd.isna(value) else value

    sheet.append([cell(str(name)) for name in frame.columns])
    columns = [_typed(column, dialect.decimal) for _, column in frame.items()]
    for row in zip(*columns, strict=True):
        sheet.append(list(map(cell, row)))
    book.save(stream)


def _typed(column: pd.Series, mark: DecimalMark | None) -> list[object]:
    """Numbers and dates in place of their text, so that formulas and charts can use them."""
    typed: dict[str, object] = {**_numbers_in(column, mark)}
    for cell in column.unique():
        if isinstance(cell, str) and _ISO_DATE.fullmatch(cell):
            with suppress(ValueError):
                moment = datetime.fromisoformat(cell)
                typed[cell] = moment if ":" in cell else moment.date()
    return [typed.get(cell, cell) for cell in column.tolist()]


_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO, Dialect], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".tsv": partial(_write_delimited, separator="\t"),
    ".txt": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
}


@dataclass(frozen=True)
class TableOutput:
    """A bad path is refused when this is made, before any work."""

    path: Path | None  # None for standard output
    force: bool = False
    sources: tuple[str, ...] = ()  # files that the command reads

    def __post_init__(self) -> None:
        if self.path is None:
            return
        check_not_source(self.path, *self.sources)
        if self.path.suffix.lower() not in _WRITERS:
            raise InputError(f"-o {self.path} needs one of the endings {', '.join(_WRITERS)}.")

    def write(self, frame: pd.DataFrame, dialect: Dialect) -> None:
        if self.path is None:
            sys.stdout.buffer.write(csv_text(frame).encode())
            sys.stdout.buffer.flush()
            return
        with staged(self.path, force=self.force) as draft, draft.open("wb") as stream:
            _WRITERS[self.path.suffix.lower()](frame, stream, dialect)
