"""Reading one column's cells as numbers, dates or words."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import counted
from workbench.data.reading import numbers
from workbench.data.reading.dates import (
    date_reader,
    days_of_numbers,
    is_date,
    plain_dates,
    spell_days,
)
from workbench.data.reading.distinct import Distinct
from workbench.data.reading.labels import read_labels
from workbench.data.reading.source import Source
from workbench.data.reading.words import Missing, quote
from workbench.data.spec import DataSpec, DateOrder
from workbench.data.table import Column, holds_words
from workbench.documents import Kind
from workbench.standalone import is_missing

_DATE_NAME = re.compile(r"(.*[ _])?(date|datum|fecha)|.*日期", re.IGNORECASE)
_DATES = "dates, as days since 1970-01-01"
_PROBED = 200
_FEWEST_DISTINCT = 3


@dataclass(frozen=True, eq=False)
class Values:
    column: Column
    kind: Kind
    note: str = ""
    # Why the column cannot be used as it is. That stops only a run that uses it.
    fault: str = ""
    unit: str = ""  # as written in the cells


class _Reading(NamedTuple):
    found: FloatArray  # each distinct cell's value, or NaN
    note: str = ""
    # Cells that can be read in two ways, and how the user settles it.
    unclear: Sequence[int] = ()
    question: str = ""
    unit: str = ""


class ColumnReader:
    def __init__(self, source: Source, spec: DataSpec) -> None:
        self._source, self._spec = source, spec
        self._missing = Missing(spec.missing)
        self._gaps = pa.array(self._missing.spellings)
        codes = (numbers.read_number(code, source.decimal or "point") for code in spec.missing)
        self._missing_numbers = [code.value for code in codes if code]

    def read(self, name: str, cells: pa.ChunkedArray, kind: Kind | None = None) -> Values:
        """The cells as `kind`, or as whatever most of them are."""
        plain = numbers.plain_numbers(cells, self._source.decimal, self._gaps)
        # With no number beside them, Na, None and - are words.
        if plain is not None and (kind == "number" or has_values(plain)):
            values = self._numbers(name, plain)
            if kind == "word":
                return Values(as_words(values), "word")
            dated = kind == "date" or (kind is None and _DATE_NAME.fullmatch(name))
            if dated and (days := days_of_numbers(values.column)) is not None:
                return Values(days, "date", _DATES)
            if kind != "date":
                return values
        cells = cells.cast(pa.string())
        if kind == "number":
            with suppress(pa.ArrowInvalid):  # True and False count as 1 and 0
                return Values(cells.cast(pa.bool_()).cast(pa.float64()).to_numpy(), "number")
        datable = kind in (None, "date") and not self._missing.codes
        if datable and (days := plain_dates(cells)) is not None:
            return Values(days, "date", _DATES)
        return self._read_each(name, Distinct(cells), kind)

    def _read_each(self, name: str, distinct: Distinct, stated: Kind | None) -> Values:
        kind = stated or self._likely_kind(distinct)
        if kind == "word":
            return self._words(distinct)
        filled = np.flatnonzero([not self._missing.among_numbers(c) for c in distinct.cells])
        reading = (self._read_dates if kind == "date" else self._read_numbers)(distinct, filled)
        unread = reading.unclear or _unread(reading.found, filled)
        if not unread:
            column = reading.found[distinct.codes]
            if kind == "date":
                return Values(column, kind, reading.note)
            return replace(self._numbers(name, column, reading.note), unit=reading.unit)
        words = self._words(distinct)
        problem = reading.question
        if not problem:
            good = np.flatnonzero(~np.isnan(reading.found)).tolist()
            mostly = distinct.rows(good) > distinct.rows(unread)
            if not (stated or mostly or len(good) > max(len(unread), _FEWEST_DISTINCT)):
                return words
            problem = _mistyped(kind, distinct.rows(unread) - 1, may_be_words=stated is None)
        row = int(np.argmax(distinct.codes == unread[0]))
        fault = f"{self._place(row, name)}: {quote(distinct.cells[unread[0]])} {problem}."
        return Values(words.column, "word", fault=fault)

    def _likely_kind(self, distinct: Distinct) -> Kind:
        probe = list(islice(filterfalse(self._missing.among_numbers, distinct.cells), _PROBED))
        if 2 * sum(map(is_date, probe)) > len(probe):
            return "date"
        return "number" if any(map(numbers.read_any_number, probe)) else "word"

    def _numbers(self, name: str, column: FloatArray, note: str = "") -> Values:
        if self._missing_numbers:
            column = np.where(np.isin(column, self._missing_numbers), np.nan, column)
        infinite = np.isinf(column)
        if not infinite.any():
            return Values(column, "number", note)
        row = int(infinite.argmax())
        fault = (
            f"{self._place(row, name)}: the value is infinite. Correct it, or set "
            f"data.missing={column[row]} to treat it as missing."
        )
        return Values(column, "number", fault=fault)

    def _read_numbers(self, distinct: Distinct, places: IntArray) -> _Reading:
        filled: list[int] = places.tolist()
        found = np.full(len(distinct.cells), np.nan)
        shown = numbers.decimal_mark(distinct.cells[place] for place in filled[:_PROBED])
        mark = self._spec.decimal or shown or self._source.decimal
        # 1,234 needs a mark that the file as a whole agrees on; with none shown, 1.234 is plain.
        if self._spec.decimal is None and (mark is None or mark != self._source.decimal):
            doubted = (i for i in filled if mark == "comma" or "," in distinct.cells[i])
            for place in (i for i in doubted if numbers.is_ambiguous(distinct.cells[i])):
                problem = "could hold a decimal mark or a thousands mark. Set data.decimal"
                return _Reading(found, unclear=[place], question=f"{problem} to point or comma")
        read = {i: numbers.read_number(distinct.cells[i], mark or "point") for i in filled}
        units: Counter[str] = Counter()
        for place, number in read.items():
            if number and number.value:
                units[number.unit] += distinct.counts[place]
        unit = units.most_common(1)[0][0] if units else ""
        for place, number in read.items():
            if number and (number.unit == unit or number.value == 0 or self._is_code(number)):
                found[place] = number.value
        notes = {"": "", numbers.PERCENT: "5% is read as 0.05", numbers.HOURS: "times, as hours"}
        return _Reading(found, notes.get(unit, f"numbers in {unit}"), unit=unit)

    def _is_code(self, number: numbers.Number) -> bool:
        return number.value in self._missing_numbers

    def _read_dates(self, distinct: Distinct, filled: IntArray) -> _Reading:
        read_all = date_reader(pa.array(distinct.cells, pa.string()))

        def read(order: DateOrder | None) -> FloatArray:
            found = np.full(len(distinct.cells), np.nan)
            found[filled] = read_all(order)[filled]
            return found

        found = read(self._spec.dates)
        note = _DATES
        if self._spec.dates is None and _unread(found, filled):
            day_first, month_first = read("dmy"), read("mdy")
            lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
            differing = np.flatnonzero(np.abs(day_first - month_first) > 0).tolist()
            if lead == 0 and differing:
                problem = "could have the day or the month first. Set data.dates to dmy or mdy"
                return _Reading(found, unclear=differing, question=problem)
            found, other = (day_first, month_first) if lead >= 0 else (month_first, day_first)
            if turned := np.flatnonzero(np.isnan(found) & ~np.isnan(other)).tolist():
                problem = "has its day and month in another order than other rows. Correct it"
                return _Reading(found, unclear=turned, question=problem)
            note = f"{'day' if lead >= 0 else 'month'}-first {note}"
        return _Reading(found, note)

    def _words(self, distinct: Distinct) -> Values:
        column, note = read_labels(distinct, self._missing, self._source.decimal)
        return Values(column, "word", note)

    def _place(self, row: int, name: str) -> str:
        return f"row {self._source.row_numbers[row]}, column {name}"


def has_values(column: Column) -> bool:
    return not (is_missing(column[:1]).all() and is_missing(column).all())


def as_words(values: Values) -> Column:
    """A column of numbers or dates as labels: 1.0 becomes "1"."""
    if holds_words(values.column):
        return values.column
    spell = spell_days if values.kind == "date" else numbers.spell_number
    distinct = np.unique(values.column)
    codes = distinct.searchsorted(values.column)
    return np.array([None if np.isnan(x) else spell(x) for x in distinct], dtype=object)[codes]


def _mistyped(kind: Kind, others: int, *, may_be_words: bool) -> str:
    problem = f"is not a {kind}" + (f" (and {counted(others, 'more cell')})" if others else "")
    problem += ". Correct it, or list it in data.missing if it stands for no value"
    if may_be_words:
        problem += "; data.categorical reads the column as words, and data.ignore drops it"
    return problem


def _unread(found: FloatArray, filled: IntArray) -> list[int]:
    return filled[np.isnan(found[filled])].tolist()
