"""Finding the order in which rows were recorded."""

import re

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.screening import rough_errors, squashed
from workbench.data.splitting.groups import codes
from workbench.data.table import Column, Dataset, holds_words
from workbench.spelling import fold

_BIRTH = re.compile(r".*(birth|born|geburt|出生|生日).*|dob")
_CLOCK = re.compile(
    r"(t|time|timestamp|elapsed|second|minute|hour|day|weekday|week|month|quarter|year|step|cycle)"
    r"s?([ _(\[].*)?|.*(时间|时刻|小时|年份|月份)"
)
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 30, 1_000
_FEWEST_MISSED = 5
_SHARED = 0.2  # a weaker correlation between neighbours changes no estimate much
_SURE = 3.7  # standard errors
_DECIDING_SHARE = 0.85  # the rest would be the test rows of a log
_MOSTLY_RISING = 0.8
_MOSTLY_HELD = 0.4


def date_column(dataset: Dataset, rows: IntArray) -> str | None:
    """The first that dates nearly every row. A date of birth does not say when a row was made."""
    table = dataset.table
    for name, column in table.columns.items():
        if name in table.dates and name not in dataset.targets and not _BIRTH.fullmatch(fold(name)):
            days = column[rows]
            if np.isfinite(days).mean() >= 0.9 and np.nanmin(days) < np.nanmax(days):
                return name
    return None


def moments(column: FloatArray) -> IntArray:
    """Numbers that rise with time. Undated rows come first, so that none is ever held out."""
    return np.unique(np.nan_to_num(column, nan=-np.inf), return_inverse=True)[1]


def whole_in_time(times: IntArray, groups: IntArray) -> IntArray:
    """Joins moments, as little as it takes for no group to lie across two of them."""
    ends = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(ends, groups, times)
    reach = np.arange(times.max() + 1)
    np.maximum.at(reach, times, ends[groups])
    closes = np.maximum.accumulate(reach) == np.arange(len(reach))
    return (np.cumsum(closes) - closes)[times]


def neighbours_share(before: FloatArray, after: FloatArray) -> bool:
    """Whether errors, (pairs, outputs), clearly correlate with those of the next rows."""
    if len(before) < _FEWEST_NEIGHBOURS:
        return False
    for column in range(before.shape[1]):
        first, second = squashed(before[:, column]), squashed(after[:, column])
        if first.std() and second.std():
            correlation = np.corrcoef(first, second)[0, 1]
            if correlation > max(_SHARED, _SURE / np.sqrt(len(before))):
                return True
    return False


def is_log(dataset: Dataset, rows: IntArray) -> bool:
    """Whether undated rows run in time: neighbours share errors, and no plan set their order."""
    rows = rows[: int(_DECIDING_SHARE * len(rows))]
    if len(rows) <= _FEWEST_NEIGHBOURS or _is_arranged(dataset, rows):
        return False
    places = np.unique(np.linspace(0, len(rows) - 2, _MOST_NEIGHBOURS).astype(np.int64))
    sample = np.union1d(places, places + 1)
    before = np.searchsorted(sample, places)
    classes = dataset.task == "classification"
    # A curved model can soak up a drift, and a straight one can bury it under its misfit.
    for curved in (False, True):
        errors = rough_errors(dataset, rows[sample], curved=curved)
        if classes:  # a few rows of a rare class side by side are no drift
            errors = errors[:, np.count_nonzero(errors > 0.5, axis=0) >= _FEWEST_MISSED]
        if neighbours_share(errors[before], errors[before + 1]):
            return True
    return False


def _is_arranged(dataset: Dataset, rows: IntArray) -> bool:
    """Sorted by a column, or varying a few settings at a time: neighbours are alike by design."""
    columns = dataset.table.columns
    held = []
    for name in (*dataset.inputs, *dataset.targets):
        if name in dataset.inputs and _CLOCK.fullmatch(fold(name)) and len(dataset.inputs) > 1:
            continue
        steps = _steps(columns[name][rows])
        rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if name in dataset.targets:
            changes = rising + falling
            if not min(rising, falling) or (
                dataset.task == "classification" and changes < 2 * len(set(columns[name][rows]))
            ):
                return True
        elif max(rising, falling) > _MOSTLY_RISING * len(steps) or (
            not min(rising, falling) and max(rising, falling) > 3
        ):
            return True
        else:
            held.append(1 - (rising + falling) / len(steps))
    return not held or float(np.mean(held)) >= _MOSTLY_HELD


def _steps(column: Column) -> FloatArray:
    return np.diff(codes(column) * 1.0 if holds_words(column) else column)
