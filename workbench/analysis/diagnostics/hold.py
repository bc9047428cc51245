"""Reads COLUMN=VALUE: a value at which a column is held, or a bound on it."""

import math
from collections.abc import Sequence

import numpy as np

from workbench import standalone
from workbench.data.columns import find_column
from workbench.data.table import Table, holds_words
from workbench.errors import InputError
from workbench.spelling import suggest

Value = float | str


def parse_hold(hold: Sequence[str], table: Table, key: str = "hold") -> dict[str, Value]:
    """The last value given for a column counts. `key` names the option in messages."""
    held = {}
    for item in hold:
        if "=" not in item:
            raise InputError(f"{key} needs COLUMN=VALUE; found {item}.")
        # A name or a word may itself contain an equals sign.
        exact = [name for name in table.columns if item.startswith(f"{name}=")]
        wanted = max(exact, key=len) if exact else item.rpartition("=")[0]
        name = find_column(list(table.columns), wanted, key)
        held[name] = _value(table, name, item[len(wanted) + 1 :].strip(), key)
    return held


def _value(table: Table, name: str, text: str, key: str) -> Value:
    column = table.columns[name]
    if holds_words(column):
        words = sorted(set(column.tolist()) - {None})
        place = standalone.word_indices(words, np.array([text], dtype=object))[0]
        if place < 0:
            raise InputError(
                f"{key}: the column {name} has no value {text}. {suggest(text, words)}"
            )
        return str(words[place])
    try:
        if name in table.dates:
            value = float((np.datetime64(text) - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
        else:
            value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        kind = "a date such as 2024-03-31" if name in table.dates else "a number"
        raise InputError(f"{key}: {name} needs {kind}; found {text or 'nothing'}.")
    return value
