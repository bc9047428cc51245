"""Reads COLUMN=VALUE: a value at which a column is held, or a bound on it."""

import math
from collections.abc import Sequence

import numpy as np

from workbench import standalone
from workbench.data.columns import find_column
from workbench.data.reading.conventions import Conventions
from workbench.data.reading.loose_cells import read_cells
from workbench.data.reading.numbers import is_ambiguous
from workbench.data.table import Table, holds_words
from workbench.documents import Kind
from workbench.errors import InputError
from workbench.spelling import suggest

Value = float | str
Item = str | tuple[str, object]  # as typed, or a name and a value from Python


def parse_hold(
    hold: Sequence[Item], table: Table, learnt: Conventions, key: str = "hold"
) -> dict[str, Value]:
    """The last value given for a column counts. `key` names the option in messages."""
    held = {}
    for item in hold:
        wanted, cell = _split(item, table, key) if isinstance(item, str) else item
        name = find_column(list(table.columns), wanted, key)
        held[name] = _value(table, name, cell, learnt, key)
    return held


def _split(item: str, table: Table, key: str) -> tuple[str, str]:
    if "=" not in item:
        raise InputError(f"{key} needs COLUMN=VALUE; found {item}.")
    # A name or a word may itself contain an equals sign.
    exact = [name for name in table.columns if item.startswith(f"{name}=")]
    wanted = max(exact, key=len) if exact else item.rpartition("=")[0]
    return wanted, item[len(wanted) + 1 :].strip()


def _value(table: Table, name: str, cell: object, learnt: Conventions, key: str) -> Value:
    column, cells = table.columns[name], np.array([cell], dtype=object)
    if holds_words(column):
        words = sorted(set(column.tolist()) - {None})
        place = standalone.word_indices(words, read_cells(name, "word", cells, learnt))[0]
        if place < 0:
            hint = suggest(str(cell), words)
            raise InputError(f"{key}: the column {name} has no value {cell}. {hint}")
        return str(words[place])
    kind: Kind = "date" if name in table.dates else "number"
    # Whoever writes decimal commas in a table may well type a point on a command line.
    if (
        isinstance(cell, str)
        and is_ambiguous(cell)
        and ("," in cell) != (learnt.decimal == "comma")
    ):
        raise InputError(
            f"{key}: {cell} could hold a decimal mark or a thousands mark. Add a fourth "
            "decimal, or leave the mark out."
        )
    try:
        value = float(read_cells(name, kind, cells, learnt)[0])
    except standalone.CellError as error:
        hint = " Write it as in 2024-03-31." if kind == "date" else ""
        raise InputError(f"{key}, {error.problem}{hint}") from None
    if not math.isfinite(value):
        reason = ", which stands for no value" if math.isnan(value) and cell != "" else ""
        raise InputError(f"{key}: {name} needs a {kind}; found {str(cell) or 'nothing'}{reason}.")
    return value
