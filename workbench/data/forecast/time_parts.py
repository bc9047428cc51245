"""Finds a time that is not one column of dates: a year and a month, a date and an hour, 2024Q1."""

import re
from collections.abc import Mapping

import numpy as np

from workbench.arrays import IntArray
from workbench.data.splitting.order import date_column
from workbench.data.table import Dataset
from workbench.spelling import fold
from workbench.standalone_times import joined_times, read_part

# Small numbers could be anything, so these parts are known by their column's name too.
_NAMES = {
    "year": "year|yr|yyyy|jahr|año|année|年|年份",
    "quarter": "quarter|qtr|quartal|trimestre|季度",
    "month": "month|mon|mo|mm|monat|mes|mois|月|月份",
    "day": "day|dy|dd|tag|día|jour|日",
    "hour": "hour|hr|hh|h|hour ending|stunde|hora|heure|time|zeit|uhrzeit|时|小时|时刻|时间",
    "minute": "minute|min|分|分钟",
}
_FINER = {
    "year": ("month", "quarter"),
    "month": ("day",),
    "day": ("hour",),
    "date": ("hour",),
    "hour": ("minute",),
}
_FEWEST_READ = 0.9  # of the rows
_MOST_DISTINCT = 0.8  # of the rows; with more, a repeated time is a slip and needs no finer part
_SAMPLE = 200


def joined_name(parts: Mapping[str, str]) -> str:
    return "+".join(parts) if len(parts) > 1 else f"{next(iter(parts))} (date)"


def find_time_parts(dataset: Dataset, series: IntArray, taken: str | None) -> dict[str, str]:
    """Each column's part, the coarsest first. Empty if one column will do, or none does."""
    columns, rows = dataset.table.columns, dataset.answered
    sample = rows[:: len(rows) // _SAMPLE + 1]
    free = [name for name in columns if name not in (*dataset.targets, *dataset.table.dates, taken)]

    def column_of(*wanted: str) -> dict[str, str]:
        for part, name in ((part, name) for part in wanted for name in free):
            named = re.fullmatch(rf"({_NAMES.get(part, '.*')})( ?[(\[].*)?", fold(name))
            if named and np.isfinite(read_part(part, columns[name][sample])).mean() >= _FEWEST_READ:
                return {name: part}
        return {}

    def repeats(parts: Mapping[str, str]) -> bool:
        moments = np.c_[series, np.nan_to_num(joined_times(parts, columns))][rows]
        return len(np.unique(moments, axis=0)) < _MOST_DISTINCT * len(rows)

    dates = date_column(dataset, rows)
    if not dates and (period := column_of("period")):
        gaps = np.abs(np.diff(joined_times(period, columns)[rows]))
        # Read as months, the days Jan-01, Jan-02, … would lie a year apart.
        if 2 * np.count_nonzero(np.abs(gaps - 365) < 2) < np.count_nonzero(gaps):
            return period
    if dates and (columns[dates] % 1 > 0).any():
        return {}
    parts = finer = {dates: "date"} if dates else column_of("year")
    while finer and repeats(parts):
        finer = column_of(*_FINER.get(next(iter(finer.values())), ()))
        parts = parts | finer
    return parts if len(parts) > 1 else {}
