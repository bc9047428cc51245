"""Reading one column's cells as numbers, dates or words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import counted
from workbench.data.reading import numbers
from workbench.data.reading.dates import (
    days_of_numbers,
    is_date,
    plain_dates,
    read_date,
    spell_days,
)
from workbench.data.reading.source import Source
from workbench.data.reading.words import Missing, clean, quote
from workbench.data.spec import DataSpec, DateOrder
from workbench.data.table import Column, holds_words
from workbench.spelling import fold
from workbench.standalone import is_missing

Kind = Literal["number", "word", "date"]

_SHORT_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")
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


@dataclass(frozen=True)
class _Distinct:
    """A column's distinct cells in order of appearance, so that each is read only once."""

    cells: list[str]
    counts: list[int]
    codes: IntArray  # each row's place in `cells`

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "_Distinct":
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        codes = encoded.indices.to_numpy().astype(np.int64)
        cells = list(map(clean, encoded.dictionary.to_pylist()))
        return cls(cells, np.bincount(codes).tolist(), codes)

    def rows(self, places: Sequence[int]) -> int:
        return sum(self.counts[place] for place in places)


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
        codes = (numbers.read_number(code, source.decimal or "point") for code in spec.missing)
        self._missing_numbers = [code.value for code in codes if code]

    def read(self, name: str, cells: pa.ChunkedArray, kind: Kind | None = None) -> Values:
        """The cells as `kind`, or as whatever most of them are."""
        plain = self._plain(cells)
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
        datable = kind in (None, "date") and not self._missing.codes
        if datable and (days := plain_dates(cells)) is not None:
            return Values(days, "date", _DATES)
        return self._read_each(name, _Distinct.of(cells), kind)

    def _read_each(self, name: str, distinct: _Distinct, stated: Kind | None) -> Values:
        kind = stated or self._likely_kind(distinct)
        if kind == "word":
            return self._words(distinct)
        filled = list(self._filled(distinct))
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

    def _filled(self, distinct: _Distinct) -> Iterator[int]:
        return (i for i, cell in enumerate(distinct.cells) if not self._missing.among_numbers(cell))

    def _likely_kind(self, distinct: _Distinct) -> Kind:
        probe = [distinct.cells[place] for place in islice(self._filled(distinct), _PROBED)]
        if 2 * sum(map(is_date, probe)) > len(probe):
            return "date"
        return "number" if any(map(numbers.read_any_number, probe)) else "word"

    def _plain(self, cells: pa.ChunkedArray) -> FloatArray | None:
        plain = numbers.plain_numbers(cells, self._source.decimal)
        if plain is None:
            trimmed = pc.utf8_trim_whitespace(cells)
            absent = pc.is_in(trimmed, pa.array(self._missing.spellings))
            plain = numbers.plain_numbers(pc.if_else(absent, None, trimmed), self._source.decimal)
        return plain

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

    def _read_numbers(self, distinct: _Distinct, filled: list[int]) -> _Reading:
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

    def _read_dates(self, distinct: _Distinct, filled: list[int]) -> _Reading:
        def read(order: DateOrder | None) -> FloatArray:
            found = np.full(len(distinct.cells), np.nan)
            found[filled] = [read_date(distinct.cells[place], order) for place in filled]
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
            found = day_first if lead >= 0 else month_first
            note = f"{'day' if lead >= 0 else 'month'}-first {note}"
        return _Reading(found, note)

    def _words(self, distinct: _Distinct) -> Values:
        words = [None if self._missing.among_words(c) else self._spell(c) for c in distinct.cells]
        counts: Counter[str] = Counter()
        for word, count in zip(words, distinct.counts, strict=True):
            if word is not None:
                counts[word] += count
        # Ties go by the alphabet, so that the order of the rows does not matter.
        first: dict[str, str] = {}
        ranked = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
        commonest = {word: first.setdefault(fold(word), word) for word in ranked}
        merged = next((word for word, usual in commonest.items() if word != usual), None)
        note = f"{quote(merged)} is read as {quote(commonest[merged])}" if merged else ""
        labels = np.array([word and commonest[word] for word in words], dtype=object)
        return Values(labels[distinct.codes], "word", note)

    def _spell(self, word: str) -> str:
        """One spelling for values that a sheet and a CSV file write differently: 4.0, TRUE."""
        if word.lower() in ("true", "false"):
            return word.capitalize()
        digits = word.replace(",", ".") if self._source.decimal == "comma" else word
        return numbers.spell_number(float(digits)) if _SHORT_NUMBER.fullmatch(digits) else word

    def _place(self, row: int, name: str) -> str:
        return f"row {self._source.row_numbers[row]}, column {name}"


def has_values(column: Column) -> bool:
    return not (is_missing(column[:1]).all() and is_missing(column).all())


def as_words(values: Values) -> Column:
    """A column of numbers or dates as labels: 1.0 becomes "1"."""
    if holds_words(values.column):
        return values.column
    spell = spell_days if values.kind == "date" else numbers.spell_number
    distinct, codes = np.unique(values.column, return_inverse=True)
    return np.array([None if np.isnan(x) else spell(x) for x in distinct], dtype=object)[codes]


def _mistyped(kind: Kind, others: int, *, may_be_words: bool) -> str:
    problem = f"is not a {kind}" + (f" (and {counted(others, 'more cell')})" if others else "")
    problem += ". Correct it, or list it in data.missing if it stands for no value"
    if may_be_words:
        problem += "; data.categorical reads the column as words, and data.ignore drops it"
    return problem


def _unread(found: FloatArray, filled: list[int]) -> list[int]:
    return np.compress(np.isnan(found[filled]), filled).tolist()
