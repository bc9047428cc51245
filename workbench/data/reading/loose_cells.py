"""Cells that come without a file: values on a command line, or those given to a Python export.

They are read by the rules for a table's cells. The export carries this code and all that it
imports of the workbench, so those modules use nothing but NumPy and the standard library.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import FloatArray
from workbench.data.reading.conventions import Conventions, Unit
from workbench.data.reading.dates import days_of_numbers, read_date
from workbench.data.reading.numbers import spell_cell, spell_label
from workbench.data.reading.parsing import parse_dates, parse_numbers
from workbench.data.reading.words import Missing, clean
from workbench.documents import Kind
from workbench.standalone import CellError

_TRUTHS = {"true": 1.0, "false": 0.0}


def read_cells(name: str, kind: Kind, cells: NDArray[Any], learnt: Conventions) -> NDArray[Any]:
    """Numbers or days with NaN for missing, or words with None."""
    if kind != "word" and cells.dtype.kind in "biuf":
        return _from_numbers(name, kind, cells.astype(np.float64), learnt)
    missing = Missing(learnt.missing)
    texts = ["" if cell is None else clean(spell_cell(cell, learnt.decimal)) for cell in cells]
    if kind == "word":
        words = (None if missing.among_words(t) else spell_label(t, learnt.decimal) for t in texts)
        return np.fromiter(words, object, len(texts))
    rows = [row for row, text in enumerate(texts) if not missing.among_numbers(text)]
    filled = [texts[row] for row in rows]
    if kind == "number" and {text.lower() for text in filled} <= _TRUTHS.keys():
        return np.array([_TRUTHS.get(text.lower(), np.nan) for text in texts])
    parsed = parse_numbers(filled, [1] * len(filled), learnt.missing_numbers, None, learnt.decimal)
    as_text = kind == "date" and (parsed.unit or np.isnan(parsed.found).any())
    if as_text:
        parsed = parse_dates(
            lambda order: np.array([read_date(text, order) for text in filled], dtype=float),
            None,
            learnt.dates,
        )
    if parsed.doubt:
        place, problem, _ = parsed.doubt
        raise CellError(rows[place], f"column {name!r}: {filled[place]!r} {problem}.")
    if (unread := np.isnan(parsed.found)).any():
        place = int(unread.argmax())
        raise CellError(rows[place], f"column {name!r}: {filled[place]!r} is not a {kind}.")
    if problem := learnt.unit_problem(name, Unit(parsed.unit, in_cells=True)):
        raise CellError(rows[0], f"column {name!r} {problem}.")
    column = np.full(len(texts), np.nan)
    column[rows] = parsed.found
    return column if as_text else _from_numbers(name, kind, column, learnt)


def _from_numbers(name: str, kind: Kind, numbers: FloatArray, learnt: Conventions) -> FloatArray:
    numbers = np.where(np.isin(numbers, learnt.missing_numbers), np.nan, numbers)
    if kind == "number" or np.isnan(numbers).all():
        return numbers
    if (days := days_of_numbers(numbers)) is not None:
        return days
    rows = np.flatnonzero(~np.isnan(numbers)).tolist()
    row = next((row for row in rows if days_of_numbers(numbers[[row]]) is None), rows[-1])
    raise CellError(row, f"column {name!r}: {numbers[row]:.15g} is not a date.")
