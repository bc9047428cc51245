"""Finds the days of the year on which a daily series has stood out year after year."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.arrays import FloatArray
from workbench.data.forecast.seasons import robust_deviation, without_gaps
from workbench.documents import Holiday
from workbench.standalone_grid import Calendar

_NEIGHBOURS = 10  # days on either side, whose median is a day's usual level
_STANDS_OUT = 2.5  # robust standard deviations
_MOST_YEARS = 0.75  # the share in which it has to
_MOST_HOLIDAYS = 30
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def _rules(month: int, day: int, weekday: int) -> Iterator[tuple[int, int, int, tuple[int, ...]]]:
    """A fixed date, in the week or at the weekend; a month's nth or last such weekday; the next."""
    yield month, day, day, (0, 1, 2, 3, 4) if weekday < 5 else (5, 6)
    first, length = (day - 1) // 7 * 7 + 1, _MONTH_LENGTHS[month - 1]
    for start in first, length - 6, (day - 2) // 7 * 7 + 2:
        if 0 < start <= day < start + 7:
            yield month, start, start + 6, (weekday,)


def fit_holidays(values: FloatArray, days: FloatArray) -> list[Holiday]:
    """`values` are without their seasons. The day that explains the most is taken first."""
    padded = np.pad(without_gaps(values), _NEIGHBOURS, mode="reflect")
    rest = values - np.median(sliding_window_view(padded, 2 * _NEIGHBOURS + 1), axis=1)
    rest, calendar = rest[~np.isnan(rest)], Calendar.of(days[~np.isnan(rest)])
    limit = _STANDS_OUT * robust_deviation(rest)
    odd = np.column_stack(calendar)[np.abs(rest) > limit].tolist()
    rules = [
        Holiday(month=month, first=first, last=last, weekdays=list(weekdays), effect=0.0)
        for month, first, last, weekdays in sorted({r for day in odd for r in _rules(*day)})
    ]
    rows = [np.flatnonzero(calendar.on(rule)) for rule in rules]

    def gain(own: FloatArray) -> float:
        if len(own) < 2:
            return 0.0
        effect = float(np.median(own))
        # Two years agree by chance far more easily than five.
        least = limit * (1.5 if len(own) == 2 else 1.0)
        steady = np.mean(own * np.sign(effect) > least) >= _MOST_YEARS
        return float(np.abs(own).sum() - np.abs(own - effect).sum()) * steady

    found: list[Holiday] = []
    gains = np.array([gain(rest[own]) for own in rows])
    while len(found) < _MOST_HOLIDAYS and gains.any():
        best = int(gains.argmax())
        found.append(rules[best] | {"effect": float(np.median(rest[rows[best]]))})
        rest[rows[best]] -= found[-1]["effect"]
        for number in np.flatnonzero(gains):
            gains[number] = gain(rest[rows[number]])
    return found
