"""Reading one column's cells as numbers, dates or words."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse, islice

import numpy as np
import pyarrow as pa

from workbench import shell
from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import counted
from workbench.data.reading import numbers
from workbench.data.reading.conventions import Conventions, Unit
from workbench.data.reading.dates import (
    days_of_numbers,
    is_date,
    spell_days,
)
from workbench.data.reading.distinct import Distinct
from workbench.data.reading.labels import read_labels
from workbench.data.reading.parsing import PROBED, Parsed, parse_dates, parse_numbers
from workbench.data.reading.source import Source
from workbench.data.reading.whole_columns import date_reader, plain_dates, plain_numbers
from workbench.data.reading.words import Missing, quote
from workbench.data.spec import DataSpec
from workbench.data.table import Column, holds_words
from workbench.documents import DateOrder, DecimalMark, Kind
from workbench.standalone import is_missing
from workbench.standalone_calendar import latest_offset

_DATE_NAME = re.compile(r"(.*[ _])?(date|datum|fecha)|.*日期", re.IGNORECASE)
_DATES = "dates, as days since 1970-01-01"
_FEWEST_DISTINCT = 3
_UNIT_NOTES = {"": "", numbers.PERCENT: "5% is read as 0.05", numbers.HOURS: "times, as hours"}
_ORDER_NOTES = {None: "", "dmy": "day-first ", "mdy": "month-first ", "ymd": "year-first "}
NOTHING_LEARNT = Conventions()


@dataclass(frozen=True, eq=False)
class Values:
    column: Column
    kind: Kind
    note: str = ""
    # Why the column cannot be used as it is. That stops only a run that uses it.
    fault: str = ""
    unit: Unit = Unit()  # noqa: RUF009
    # What its text was read under, where that had a say.
    decimal: DecimalMark | None = None
    order: DateOrder | None = None
    offset: str = ""  # of its latest time, such as +01:00


class ColumnReader:
    def __init__(
        self, source: Source, spec: DataSpec, learnt: Conventions = NOTHING_LEARNT
    ) -> None:
        """`learnt` is a model's, for rows to predict."""
        self._source, self._spec, self._learnt = source, spec, learnt
        self._names = source.names()
        self._missing = Missing([*spec.missing, *learnt.missing])
        self._gaps = pa.array(self._missing.spellings)
        mark = source.decimal or "point"
        codes = (numbers.read_number(c, mark) or numbers.read_any_number(c) for c in spec.missing)
        self.missing_numbers = [*(code.value for code in codes if code), *learnt.missing_numbers]

    def read(self, name: str, place: int, kind: Kind | None = None) -> Values:
        """The source's column at `place` as `kind`, or as whatever most of its cells are."""
        values = self._read(name, self._source.columns[place], kind)
        if values.kind != "number":
            return values
        if not values.unit.text:
            values = replace(values, unit=Unit(self._source.units.get(self._names[place], "")))
        if problem := self._learnt.unit_problem(name, values.unit):
            return replace(values, fault=f"column {name} {problem}.")
        return values

    def _read(self, name: str, cells: pa.ChunkedArray, kind: Kind | None) -> Values:
        plain = plain_numbers(cells, self._source.decimal, self._gaps)
        # With no number beside them, Na, None and - are words.
        if plain is not None and (kind == "number" or has_values(plain)):
            values = self._numbers(name, plain)
            if kind == "word":
                return Values(as_words(values), "word")
            dated = kind == "date" or (kind is None and _DATE_NAME.fullmatch(name))
            if dated and (days := days_of_numbers(values.column)) is not None:
                return Values(days, "date", _DATES)
            if kind != "date":
                written = pa.types.is_string(cells.type)
                return replace(values, decimal=self._source.decimal if written else None)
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
        parsed = self._parse(kind, distinct, filled)
        unread = filled[np.isnan(parsed.found)].tolist()
        if not (unread or parsed.doubt):
            found = np.full(len(distinct.cells), np.nan)
            found[filled] = parsed.found
            column, unit = found[distinct.codes], parsed.unit
            if kind == "date":
                note, offset = _ORDER_NOTES[parsed.order], latest_offset(distinct.cells, found)
                return Values(column, kind, note + _DATES, order=parsed.order, offset=offset)
            values = self._numbers(name, column, _UNIT_NOTES.get(unit, f"numbers in {unit}"))
            return replace(values, unit=Unit(unit, in_cells=bool(unit)), decimal=parsed.decimal)
        words = self._words(distinct)
        if doubt := parsed.doubt:
            place, problem = filled[doubt.place], f"{doubt.problem}. {doubt.advice}"
        else:
            good = filled[~np.isnan(parsed.found)].tolist()
            mostly = distinct.rows(good) > distinct.rows(unread)
            if not (stated or mostly or len(good) > max(len(unread), _FEWEST_DISTINCT)):
                return words
            place = unread[0]
            problem = _mistyped(kind, distinct.rows(unread) - 1, may_be_words=stated is None)
        row = int(np.argmax(distinct.codes == place))
        fault = f"{self._place(row, name)}: {quote(distinct.cells[place])} {problem}."
        return Values(words.column, "word", fault=fault)

    def _parse(self, kind: Kind, distinct: Distinct, filled: IntArray) -> Parsed:
        cells = [distinct.cells[place] for place in filled]
        if kind == "date":
            read = date_reader(pa.array(cells, pa.string()))
            return parse_dates(read, self._spec.dates, self._learnt.dates)
        counts = [distinct.counts[place] for place in filled]
        marks = self._spec.decimal, self._source.decimal
        return parse_numbers(cells, counts, self.missing_numbers, *marks)

    def _likely_kind(self, distinct: Distinct) -> Kind:
        probe = list(islice(filterfalse(self._missing.among_numbers, distinct.cells), PROBED))
        if 2 * sum(map(is_date, probe)) > len(probe):
            return "date"
        return "number" if any(map(numbers.read_any_number, probe)) else "word"

    def _numbers(self, name: str, column: FloatArray, note: str = "") -> Values:
        if self.missing_numbers:
            column = np.where(np.isin(column, self.missing_numbers), np.nan, column)
        infinite = np.isinf(column)
        if not infinite.any():
            return Values(column, "number", note)
        row = int(infinite.argmax())
        fault = (
            f"{self._place(row, name)}: the value is infinite. Correct it, or set "
            f"{shell.setting('data.missing', column[row])} to treat it as missing."
        )
        return Values(column, "number", fault=fault)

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
