"""Numbers and dates for a whole column at once, which is quicker than cell by cell."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.arrays import FloatArray
from workbench.data.reading.dates import read_date
from workbench.documents import DateOrder, DecimalMark

_MICROSECONDS = 86_400e6  # in a day


def plain_numbers(
    cells: pa.ChunkedArray, mark: DecimalMark | None, gaps: pa.Array
) -> FloatArray | None:
    """The whole column at compiled speed, if each cell is a bare number or one of the `gaps`."""
    if not pa.types.is_string(cells.type):
        return cells.to_numpy()
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, gaps), None, cells)
    if mark == "comma":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def date_reader(cells: pa.Array) -> Callable[[DateOrder | None], FloatArray]:
    """`read_date` for a column, NaN where it fails. A long log has few distinct days and times."""
    parts = pc.extract_regex(cells, r"(?i)^(?P<day>\d{8}.*|.*?)(?P<time>(?:t|,? )\d\d?:.*|)$")
    days, times = (part.dictionary_encode() for part in parts.flatten())

    def microseconds(part: pa.DictionaryArray, prefix: str, order: DateOrder | None) -> FloatArray:
        found = [read_date(prefix + text, order) for text in part.dictionary.to_pylist()]
        return np.round(np.array(found, dtype=float) * _MICROSECONDS)[part.indices.to_numpy()]

    into_day = microseconds(times, "1970-01-01", None)
    return lambda order: (microseconds(days, "", order) + into_day) / _MICROSECONDS


def plain_dates(cells: pa.ChunkedArray) -> FloatArray | None:
    """The whole column at compiled speed, if each cell is empty or like 2024-01-03 12:00."""
    try:
        cells[:1].cast(pa.timestamp("us"))
        moments = cells.cast(pa.timestamp("us")).to_numpy()
    except pa.ArrowInvalid:
        return None
    return (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D")
