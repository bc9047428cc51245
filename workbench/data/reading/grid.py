"""From rows of cells, as a text file or a sheet has them, to a Source."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from workbench.data.reading.blocks import joined_blocks
from workbench.data.reading.junk import drop_junk
from workbench.data.reading.layout import GridLayout, find_layout
from workbench.data.reading.shape import Row, end_columns
from workbench.data.reading.source import Source, check_size
from workbench.data.reading.words import clean
from workbench.data.spec import DataSpec
from workbench.documents import DecimalMark

_TOP_ROWS = 300
_TOP_CELLS = 200_000
_FEWEST_TOP_ROWS = 20


def top_rows(spec: DataSpec, width: int) -> int:
    """How many rows the layout is judged by."""
    return (spec.header or 0) + max(_FEWEST_TOP_ROWS, min(_TOP_ROWS, _TOP_CELLS // max(width, 1)))


def cleaned(rows: Sequence[Row]) -> list[list[str]]:
    return [list(map(clean, row)) for row in rows]


def end_cells(rows: Sequence[Row]) -> list[str]:
    return [row[column] for row in rows for column in end_columns(len(row))]


def source_from_rows(
    rows: Sequence[Row],
    spec: DataSpec,
    expected: Collection[str],
    form: str,
    decimal: DecimalMark | None,
) -> Source:
    if spec.variables == "rows":
        rows = list(zip_longest(*joined_blocks(rows), fillvalue=""))
        form += ", variables in rows"
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    layout = find_layout(cleaned(rows[: top_rows(spec, width)]), spec, expected)
    columns = [
        pa.chunked_array([[cell or None for cell in cells]], pa.string())
        for cells in zip_longest(*rows[layout.start :], fillvalue="")
    ]
    source = source_from_columns(columns, layout, form, decimal)
    return drop_junk(source, layout.shape, predicting=bool(expected))


def source_from_columns(
    columns: Sequence[pa.ChunkedArray], layout: GridLayout, form: str, decimal: DecimalMark | None
) -> Source:
    """`columns` hold every row from the layout's first data row on."""
    headings = [*layout.headings, *[""] * len(columns)][: len(columns)]
    numbers = np.arange(layout.start + 1, layout.start + 1 + len(columns[0]))
    source = Source(headings, columns, numbers, form, layout.notes, decimal)
    units = dict(zip(source.names(), layout.units, strict=False))
    return replace(source, units=units, aside=layout.aside)
