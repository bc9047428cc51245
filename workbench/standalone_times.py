"""Joins a time that a table spreads over several columns, with NumPy alone."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.documents import Framing
from workbench.standalone import Columns, Floats, is_missing
from workbench.standalone_calendar import MONTH_NAMES, first_days, full_year

_MONTH_STEMS = [name[:3] for name in MONTH_NAMES]
_STEM = rf"(?P<stem>{'|'.join(_MONTH_STEMS)})[a-z]*\.?"
_FULL_YEAR, _QUARTER = r"(?P<year>(?:1[6-9]|20)\d\d)", r"(?P<quarter>[1-4])"
# How each part may be written. A period names a month or a quarter, and its year.
PART_FORMS = {
    "period": (
        rf"{_FULL_YEAR}[- ]?m?(?P<month>0[1-9]|1[0-2])",
        rf"{_FULL_YEAR}[- ]?q{_QUARTER}",
        rf"q{_QUARTER}[- /]?{_FULL_YEAR}",
        rf"{_FULL_YEAR}[- ]{_STEM}",
        rf"{_STEM}[- ](?P<year>\d\d)",
    ),
    "year": (_FULL_YEAR,),
    "quarter": (rf"q?{_QUARTER}",),
    "month": (r"0?(?P<month>[1-9]|1[0-2])", _STEM),
    "day": (r"0?(?P<day>[1-9]|[12]\d|3[01])",),
    "hour": (r"(?P<hour>(?:1?\d|2[0-3])(?:\.\d+)?|24)",),  # 13:30 has been read as 13.5
    "minute": (r"(?P<minute>[0-5]?\d)",),
}


def _months_and_days(part: str, cell: Any) -> tuple[float, float]:
    """What a cell adds to 1970-01-01; NaN if it is not such a part."""
    text = cell.lower() if isinstance(cell, str) else f"{cell:.9f}".rstrip("0").rstrip(".")
    match = next(filter(None, (re.fullmatch(form, text) for form in PART_FORMS[part])), None)
    if match is None:
        return np.nan, np.nan
    own = {key: value for key, value in match.groupdict().items() if value}
    year = full_year(own.get("year", "1970"))
    month = _MONTH_STEMS.index(own["stem"]) + 1 if "stem" in own else int(own.get("month", 1))
    seconds = round(3600 * float(own.get("hour", 0)) + 60 * int(own.get("minute", 0)), 3)
    months = 12 * (year - 1970) + 3 * (int(own.get("quarter", 1)) - 1) + month - 1
    return months, int(own.get("day", 1)) - 1 + seconds / 86_400


def read_part(part: str, column: NDArray[Any]) -> Floats:
    """(rows, 2): the months and the days that each cell adds. Dates are read already."""
    if part == "date":
        return np.c_[0 * column, column]
    read, filled = np.full((len(column), 2), np.nan), ~is_missing(column)
    cells = column[filled].tolist()
    amounts = {cell: _months_and_days(part, cell) for cell in set(cells)}
    read[filled] = np.reshape([amounts[cell] for cell in cells], (-1, 2))
    return read


def joined_times(parts: Mapping[str, str], columns: Columns) -> Floats:
    """In days since 1970-01-01; NaN where a part is missing or unreadable."""
    months, days = np.sum([read_part(part, columns[name]) for name, part in parts.items()], 0).T
    return np.asarray(first_days(np.nan_to_num(months).astype(np.int64)) + days)


def with_time(framing: Framing, columns: Columns) -> Columns:
    """With the column that `framing` calls the time, if that has to be joined."""
    if not (parts := framing.get("time_parts")):
        return columns
    return {**columns, str(framing["time"]): joined_times(parts, columns)}
