"""Rows among and below the data that are not data: blanks, comments, totals, repeated names."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.arrays import BoolArray
from workbench.data.reading.shape import COMMENT, TEXT, Shape, kind_of
from workbench.data.reading.source import Source
from workbench.spelling import fold

_TOTALS = r"(grand |sub-?)?totals?|summe|gesamt|итого|[合总小] ?计|总和|合計"
_STATISTICS = (
    r"sum|mean|average|avg|median|std|st\.? ?dev|sd|standard deviation|variance"
    r"|min(imum)?|max(imum)?|count|n|mittelwert|moyenne|平均值?|均值|标准差|方差|最[大小]值"
)
_SUMMARY_ANYWHERE = rf"^({_TOTALS})[.:：]?$"
_SUMMARY_BELOW = rf"^({_TOTALS}|{_STATISTICS})\.?$|[:=]( |$)"
_OPENS_AS_NUMBER = r"^[-+.,0-9]"
_MOST_FOOTER_ROWS = 30
# A label that heads a larger share of the rows is one of the column's values.
_RARE = 0.25


def drop_junk(source: Source, shape: Shape, *, predicting: bool) -> Source:
    blank = blank_rows(source.columns)
    # Empty rows after the last one with values are not worth a word.
    source = source.without(blank, "empty" if (blank[:-1] > blank[1:]).any() else "")
    used = [column for column in source.columns if column.null_count < len(column)]
    if len(used) > 1 and not _opens_with_numbers(used[0]):
        source = _drop_among(source, shape)
    return source.without(_footer(source, shape, predicting), "totals or remarks below the table")


def blank_rows(columns: Sequence[pa.ChunkedArray]) -> BoolArray:
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if not blank.any():
            break
        blank[blank] = pc.utf8_is_space(column.filter(blank)).fill_null(True).to_numpy()
    return blank


def _opens_with_numbers(column: pa.ChunkedArray) -> bool:
    return bool(_matches(column, _OPENS_AS_NUMBER).sum() + column.null_count == len(column))


def _drop_among(source: Source, shape: Shape) -> Source:
    """Such rows give themselves away in the first column."""
    first = next(i for i, column in enumerate(source.columns) if column.null_count < len(column))
    cells = pc.utf8_trim_whitespace(source.columns[first])
    junk = np.zeros(len(cells), dtype=bool)
    for pattern in COMMENT, _SUMMARY_ANYWHERE:
        found = _matches(cells, pattern)
        junk |= found & (found.mean() <= _RARE)
    heading = source.headings[first]
    repeated = pc.equal(cells, heading).fill_null(False).to_numpy()
    alone = blank_rows(source.columns[first + 1 :])
    for suspects in repeated, alone:
        for index in np.flatnonzero(suspects).tolist() if suspects.mean() <= _RARE else ():
            junk[index] |= not shape.is_data(row := source.row(index)) or row == source.headings
    return source.without(junk, "totals, remarks or repeated names")


def _footer(source: Source, shape: Shape, predicting: bool) -> BoolArray:
    count = len(source.row_numbers)
    footer = np.zeros(count, dtype=bool)
    for index in range(count - 1, max(-1, count - 1 - _MOST_FOOTER_ROWS), -1):
        row = source.row(index)
        if shape.is_data(row) and not _is_summary(source, row, predicting):
            footer[index + 1 :] = True
            break
    return footer


def _is_summary(source: Source, row: Sequence[str], predicting: bool) -> bool:
    place, label = next(((i, cell) for i, cell in enumerate(row) if cell), (0, ""))
    if kind_of(label) != TEXT or not _matches(pa.chunked_array([[fold(label)]]), _SUMMARY_BELOW)[0]:
        return False
    # "Average" among other grades, or N among the points of the compass, is data.
    column = pc.utf8_trim_whitespace(source.columns[place])
    if pc.sum(pc.equal(column, label)).as_py() != 1:
        return False
    top = column[0].as_py() or ""
    if kind_of(top) != TEXT:
        return True
    # Among rows to predict, "max" or "mean" names a case.
    if predicting and re.fullmatch(_STATISTICS, fold(label).removesuffix(".")):
        return False
    return len(label) > 1 and not {":", "="} & set(top)


def _matches(cells: pa.ChunkedArray, pattern: str) -> BoolArray:
    return pc.match_substring_regex(cells, pattern, ignore_case=True).fill_null(False).to_numpy()
