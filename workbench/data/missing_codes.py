"""Numbers such as −999 that stand for no value, though nobody has said so."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.reading.numbers import read_number, spell_number
from workbench.data.table import Column, holds_words
from workbench.errors import InputError

_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999)
USUAL_CODES = (-99, -99.9, -99.99, -200, -999.25, *_NINES, *(-nines for nines in _NINES))
_NEAREST = 10
_FEWEST_POSITIVE = 5


class MissingCode(NamedTuple):
    column: str
    spelling: str
    place: int  # of the first cell that holds it

    def problem(self, row_number: int) -> str:
        return (
            f"row {row_number}, column {self.column}: {self.spelling} lies far from the column's "
            "other values, and is a usual code for no value."
        )


def find_codes(
    columns: Mapping[str, Column], not_missing: Iterable[object]
) -> Iterator[MissingCode]:
    """The usual codes that lie far outside their columns, except those that are `not_missing`."""
    codes = set(USUAL_CODES) - set(map(_number, not_missing))
    for name, column in columns.items():
        if holds_words(column) or not len(column):
            continue
        if {np.fmin.reduce(column), np.fmax.reduce(column)}.isdisjoint(USUAL_CODES):
            continue
        held = np.isin(column, USUAL_CODES)
        others = column[~held & np.isfinite(column)]
        for code in dict.fromkeys(column[held].tolist()):
            if code in codes and _stands_apart(code, others):
                yield MissingCode(name, spell_number(code), int(np.argmax(column == code)))


def _number(text: object) -> float:
    if number := read_number(str(text), "point"):
        return number.value
    raise InputError(f"data.not_missing needs numbers, such as -200; found {text!r}.")


def _stands_apart(code: float, others: FloatArray) -> bool:
    levels = np.unique(others)
    if len(levels) < 2 or levels[0] < code < levels[-1]:
        return False
    distances = np.sort(np.abs(levels - code))
    gap = distances[0]
    # The nearest values show how thinly the column's tail is spread.
    tail, span = distances[:_NEAREST][-1] - gap, distances[-1] - gap
    if gap > 3 * tail and gap > span / 2:
        return True
    # The only negative value need not lie as far off, unless it is one of several round levels.
    positive = levels[0] >= 0 and np.median(others) > 0 and len(levels) >= _FEWEST_POSITIVE
    round_levels = not (np.append(levels, code) % 5).any()
    return bool(code < 0 and positive and not round_levels and gap > 2 * np.median(np.diff(levels)))
