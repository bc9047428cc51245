"""Columns that together mark one class in each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.columns import abridge
from workbench.data.reading.content import Content
from workbench.data.reading.values import Values
from workbench.data.table import Column, holds_words
from workbench.notes import Note
from workbench.spelling import fold

_TRUTH = {"true": 1.0, "false": 0.0}
_SEPARATORS = " _.=:-"
_FEWEST_ROWS = 6  # in fewer, two columns are opposites by chance
_PROBED = 100


@dataclass(frozen=True, eq=False)
class OneHot:
    columns: tuple[str, ...]
    name: str  # of the column of classes that they stand for
    classes: Column

    def added_to(self, content: Content) -> Content:
        """The classes go last, so that the file's columns keep their numbers."""
        text = f"{abridge(self.columns)} mark one class in each row, and are read as {self.name}."
        return replace(
            content,
            names=[*content.names, self.name],
            values=content.values | {self.name: Values(self.classes, "word")},
            notes=(*content.notes, Note("one_hot_target", text, self.columns)),
        )


def class_numbers(marks: FloatArray) -> FloatArray | None:
    """From 1, the column that holds each row's one 1 among 0s or −1s. An empty row gives NaN."""
    empty = np.isnan(marks).all(axis=1)
    filled = marks[~empty]
    if marks.shape[1] < 2 or not any(np.isin(filled, (cold, 1)).all() for cold in (0, -1)):
        return None
    if not ((filled == 1).sum(axis=1) == 1).all():
        return None
    return np.where(empty, np.nan, marks.argmax(axis=1) + 1.0)


def find_one_hot(content: Content) -> list[OneHot]:
    marks = {n: m for n, values in content.values.items() if (m := _marks(values)) is not None}
    found, taken = [], set(map(fold, content.names))
    for columns, numbers in _runs(marks):
        stem, labels = _names(columns, nameless=content.unnamed.issuperset(columns))
        name, copies = stem, 1
        while fold(name) in taken:
            copies += 1
            name = f"{stem}_{copies}"
        taken.add(fold(name))
        classes = np.array([None, *labels], dtype=object)[np.nan_to_num(numbers).astype(int)]
        found.append(OneHot(columns, name, classes))
    return found


def _marks(values: Values) -> FloatArray | None:
    """The column as numbers, if it holds only yes and no, and some of each."""
    for cells in values.column[:_PROBED], values.column:
        if holds_words(cells):
            truth = {word: _TRUTH.get(fold(word), np.inf) for word in set(cells) if word}
            cells = np.array([truth.get(word, np.nan) for word in cells])
        if not ((cells == 0) | (np.abs(cells) == 1) | np.isnan(cells)).all():
            return None
    return cells if (cells == 1).any() and (cells < 1).any() else None


def _runs(marks: dict[str, FloatArray]) -> Iterator[tuple[tuple[str, ...], FloatArray]]:
    """Only a run of columns with as many 1s as rows has to be looked at."""
    names, columns = list(marks), list(marks.values())
    ones = np.cumsum([0, *(np.count_nonzero(column == 1) for column in columns)])
    for start, first in enumerate(columns):
        rows = np.count_nonzero(~np.isnan(first))
        end = int(ones.searchsorted(ones[start] + rows))
        if rows < _FEWEST_ROWS or end == len(ones) or ones[end] != ones[start] + rows:
            continue
        if (numbers := class_numbers(np.column_stack(columns[start:end]))) is not None:
            yield tuple(names[start:end]), numbers


def _names(columns: tuple[str, ...], *, nameless: bool) -> tuple[str, list[str]]:
    """A name for the classes and for each: kind_a and kind_b give kind, with a and b."""
    shared = commonprefix(columns).rstrip("0123456789")  # noqa: RUF071
    if not all(column.removeprefix(shared).isdecimal() for column in columns):
        shared = re.sub(f"[^{_SEPARATORS}]*$", "", shared)
    stem, labels = shared.strip(_SEPARATORS), [column.removeprefix(shared) for column in columns]
    if nameless or len(set(map(fold, labels)) - {""}) < len(labels):
        return "class", [str(number) for number in range(1, len(columns) + 1)]
    return "class" if fold(stem) in ("", "is", "has") else stem, labels
