"""A column's cells as numbers or dates, under the one mark, order and unit that they share."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.reading.numbers import decimal_mark, is_ambiguous, read_number
from workbench.documents import DateOrder, DecimalMark

PROBED = 200


class Doubt(NamedTuple):
    """A cell that can be read in two ways."""

    place: int
    problem: str
    advice: str  # for a file


class Parsed(NamedTuple):
    found: FloatArray  # each cell's value, or NaN
    doubt: Doubt | None = None
    unit: str = ""
    decimal: DecimalMark | None = None
    order: DateOrder | None = None  # None where no date needs one


def parse_numbers(
    cells: Sequence[str],
    counts: Sequence[int],
    codes: Collection[float],
    stated: DecimalMark | None,
    of_table: DecimalMark | None,
) -> Parsed:
    """`counts` are the rows that hold each cell. `codes` stand for no value, and need no unit."""
    found = np.full(len(cells), np.nan)
    mark = stated or decimal_mark(cells[:PROBED]) or of_table
    # 1,234 needs a mark that the table as a whole agrees on; with none shown, 1.234 is plain.
    if stated is None and (mark is None or mark != of_table):
        for place, cell in enumerate(cells):
            if (mark == "comma" or "," in cell) and is_ambiguous(cell):
                problem = "could hold a decimal mark or a thousands mark"
                return Parsed(found, Doubt(place, problem, "Set data.decimal to point or comma"))
    read = [read_number(cell, mark or "point") for cell in cells]
    units: Counter[str] = Counter()
    for number, count in zip(read, counts, strict=True):
        if number and number.value and number.value not in codes:
            units[number.unit] += count
    unit = units.most_common(1)[0][0] if units else ""
    for place, number in enumerate(read):
        if number and (number.unit == unit or number.value == 0 or number.value in codes):
            found[place] = number.value
    return Parsed(found, unit=unit, decimal=mark)


def parse_dates(
    read: Callable[[DateOrder | None], FloatArray],
    stated: DateOrder | None,
    usual: DateOrder | None,
) -> Parsed:
    """`read` gives the cells' values under an order. `usual` holds unless they show another."""
    found = read(stated)
    if stated:
        return Parsed(found, order=stated)
    if not _unread(found):
        # Dates with dots have been read day first, which a model's usual order may contradict.
        if usual and not _unread(other := read(usual)) and (doubt := _either_way(found, other)):
            return Parsed(found, doubt)
        return Parsed(found, order=None if np.array_equal(found, read("mdy")) else "dmy")
    day_first, month_first = read("dmy"), read("mdy")
    lead = _unread(month_first) - _unread(day_first)
    best, other = (day_first, month_first) if lead >= 0 else (month_first, day_first)
    if usual and _unread(as_usual := read(usual)) <= _unread(best):
        return Parsed(as_usual, order=usual)
    if lead == 0 and (doubt := _either_way(best, other)):
        return Parsed(found, doubt)
    if (turned := np.isnan(best) & ~np.isnan(other)).any():
        problem = "has its day and month in another order than other rows"
        return Parsed(best, Doubt(int(turned.argmax()), problem, "Correct it"))
    return Parsed(best, order="dmy" if lead >= 0 else "mdy")


def _unread(found: FloatArray) -> int:
    return int(np.isnan(found).sum())


def _either_way(one: FloatArray, other: FloatArray) -> Doubt | None:
    if not (differing := np.abs(one - other) > 0).any():
        return None
    problem = "could have the day or the month first"
    return Doubt(int(differing.argmax()), problem, "Set data.dates to dmy or mdy")
