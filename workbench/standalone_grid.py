"""Puts the rows of a series on a regular grid of times, with NumPy alone.

A tick is a time's number on that grid. Training, `predict` and the exports all use this code.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.documents import Clock, Framing, Holiday
from workbench.standalone import Columns, Floats, is_missing
from workbench.standalone_calendar import first_days
from workbench.standalone_times import with_time

Ints = NDArray[np.int64]

DAY_SECONDS = 86_400.0
WEEK_SECONDS = 7 * DAY_SECONDS
OFF_GRID = 0.2  # of a step: a logger's clock wavers by less
_MOST_TICKS_PER_ROW = 4
_MOST_ROWS_NAMED = 6
_CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


class SeriesError(ValueError):
    """Rows that make no series. `problem` has {rows} where the 0-based `rows` are to be named."""

    def __init__(self, problem: str, rows: Any = ()) -> None:
        self.problem, self.rows = problem, np.asarray(rows, dtype=np.int64)
        super().__init__(self.naming(self.rows + 1))

    def naming(self, numbers: Ints) -> str:
        ordered = sorted(numbers.tolist())
        named = ", ".join(map(str, ordered[:_MOST_ROWS_NAMED]))
        if (more := len(ordered) - _MOST_ROWS_NAMED) > 0:
            named += f" and {more:,} more"
        return self.problem.replace("{rows}", f"row{'s' * (len(ordered) > 1)} {named}", 1)


class SeriesGrid(NamedTuple):
    """One series after another, each with a row for every tick from its first to its last."""

    columns: dict[str, NDArray[Any]]
    ticks: Ints
    series: Ints  # each row's place in `names`
    names: list[str]  # one empty name for a lone series
    bounds: Ints  # series k has the rows from bounds[k] up to bounds[k + 1]
    places: Ints  # the grid row of each row that was given; -1 for an empty one

    def span(self, number: int) -> slice:
        return slice(self.bounds[number], self.bounds[number + 1])


def _dates(days: Floats) -> NDArray[np.datetime64]:
    return np.floor(days + 1e-9).astype(np.int64).astype("datetime64[D]")


def months_of(days: Floats) -> Ints:
    """Since January 1970."""
    return _dates(days).astype("datetime64[M]").astype(np.int64)


class Calendar(NamedTuple):
    months: Ints  # from 1
    days: Ints  # of the month
    weekdays: Ints  # Monday is 0

    @classmethod
    def of(cls, days: Floats) -> "Calendar":
        whole, months = _dates(days).astype(np.int64), months_of(days)
        return cls(
            months % 12 + 1, whole - first_days(months).astype(np.int64) + 1, (whole + 3) % 7
        )

    def on(self, holiday: Holiday) -> NDArray[np.bool_]:
        dated = (self.days >= holiday["first"]) & (self.days <= holiday["last"])
        return (
            dated & (self.months == holiday["month"]) & np.isin(self.weekdays, holiday["weekdays"])
        )


def ticks_of(clock: Clock, times: Floats) -> tuple[Ints, NDArray[np.bool_]]:
    """Each time's tick, and whether it lies off the grid."""
    if clock["unit"] == "months":
        steps = (months_of(times) - clock["start"]) / clock["step"]
        return np.round(steps).astype(np.int64), steps % 1 != 0
    amounts = times * DAY_SECONDS if clock["unit"] == "seconds" else times
    steps = (amounts - clock["start"]) / clock["step"]
    ticks = np.round(steps).astype(np.int64)
    off = np.abs(steps - ticks) > OFF_GRID
    if not (slots := clock["slots"]):
        return ticks, off
    weeks, slot = np.divmod(ticks, round(WEEK_SECONDS / clock["step"]))
    return weeks * len(slots) + np.searchsorted(slots, slot), off | ~np.isin(slot, slots)


def times_of(clock: Clock, ticks: Ints) -> Floats:
    """Dates are in days since 1970-01-01."""
    if slots := clock["slots"]:
        weeks, slot = np.divmod(ticks, len(slots))
        ticks = weeks * round(WEEK_SECONDS / clock["step"]) + np.asarray(slots)[slot]
    amounts = clock["start"] + clock["step"] * ticks.astype(np.float64)
    if clock["unit"] != "months":
        return amounts / DAY_SECONDS if clock["unit"] == "seconds" else amounts
    months = amounts.astype(np.int64)
    return np.minimum(first_days(months) + clock["day"], first_days(months + 1)) - 1


def series_of(framing: Framing, columns: Columns) -> tuple[list[str], Ints]:
    """The series' names, and each row's place among them; -1 where it names none."""
    if not framing["series"]:
        return [""], np.zeros(len(columns[framing["target"]]), np.int64)
    column = columns[framing["series"]]
    cells = np.where(is_missing(column), np.array(None), column).tolist()
    name_of = {c: c if isinstance(c, str) else f"{c:.15g}" for c in set(cells) - {None}}
    names = sorted(set(name_of.values()))
    place_of = {name: place for place, name in enumerate(names)}
    return names, np.array([-1 if c is None else place_of[name_of[c]] for c in cells], np.int64)


def _clocks_went_back(clock: Clock, times: Floats) -> NDArray[np.bool_]:
    """Whether each time is in the small hours of a Sunday in a month when clocks are set back."""
    if clock["unit"] != "seconds" or clock["step"] > 3600:
        return np.zeros(len(times), bool)
    hours = (times - 3 + 1e-6) % 7 * 24  # 1970-01-04 was a Sunday
    at_night = (hours < 4) | (hours >= 7 * 24 - 1)
    return at_night & np.isin(months_of(times) % 12 + 1, _CLOCK_CHANGE_MONTHS)


def _checked_ticks(framing: Framing, times: Floats, series: Ints, rows: Ints) -> Ints:
    name, clock = framing["time"], framing["clock"]
    ticks, off = ticks_of(clock, times)
    if off.any():
        raise SeriesError(
            f"The times of {{rows}} in {name!r} are irregular: they lie off the steps that the "
            "series takes. Correct them, or average the rows over regular steps first.",
            rows[off],
        )
    keys = series * (np.ptp(ticks) + 1) + ticks - ticks.min()
    _, moment, counts = np.unique(keys, return_inverse=True, return_counts=True)
    repeated = counts[moment] > 1 + _clocks_went_back(clock, times)
    if repeated.any():
        first = moment == moment[repeated.argmax()]
        others = len(np.unique(moment[repeated])) - 1
        also = f", and {others:,} more time{' is' if others == 1 else 's are'} repeated"
        raise SeriesError(
            f"The same time is in {{rows}} of {name!r}{also * bool(others)}. A series has one "
            "row for each time.",
            rows[first],
        )
    return ticks


def _check_dense(size: int, ticks: Ints, series: Ints, rows: Ints) -> None:
    if size > _MOST_TICKS_PER_ROW * len(rows):
        order = np.lexsort((ticks, series))
        gaps = np.diff(ticks[order]) * (np.diff(series[order]) == 0)
        widest = int(gaps.argmax())
        raise SeriesError(
            f"Most times have no row: the widest gap, of {gaps[widest]:,} steps, lies between "
            "{rows}. Correct their times, or keep only the rows after the gap.",
            rows[order[widest : widest + 2]],
        )


def _spread(column: NDArray[Any], places: Ints, size: int) -> NDArray[Any]:
    """Numbers that share a place are averaged."""
    known = ~is_missing(column)
    if column.dtype == object:
        words = np.full(size, None, dtype=object)
        words[places[known]] = column[known]
        return words
    sums, counts = (np.bincount(places[known], own, size) for own in (column[known], None))
    return np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)


def on_grid(framing: Framing, columns: Columns) -> SeriesGrid:
    """Sorts the rows, adds empty ones for absent times, and averages a repeated night hour."""
    time, clock, columns = framing["time"], framing["clock"], with_time(framing, columns)
    names, series = series_of(framing, columns)
    unplaced = {framing["series"]: series < 0} | (
        {time: ~np.isfinite(columns[time])} if time else {}
    )
    for name, empty in unplaced.items():
        if (lost := empty & ~is_missing(columns[framing["target"]])).any():
            raise SeriesError(
                f"There is a value but no {name!r} in {{rows}}.", np.flatnonzero(lost)
            )
    rows = np.flatnonzero(~np.logical_or.reduce(list(unplaced.values())))
    if not len(rows):
        raise SeriesError("The table has no row of the series.")
    given, (used, series) = len(series), np.unique(series[rows], return_inverse=True)
    names = [names[number] for number in used]
    if time:
        ticks = _checked_ticks(framing, columns[time][rows], series, rows)
    else:
        order, ticks = np.argsort(series, kind="stable"), np.empty(len(rows), np.int64)
        ticks[order] = np.arange(len(rows)) - np.searchsorted(series[order], series[order])
    firsts, lasts = np.full(len(names), ticks.max()), np.full(len(names), ticks.min())
    np.minimum.at(firsts, series, ticks)
    np.maximum.at(lasts, series, ticks)
    bounds = np.r_[0, np.cumsum(lasts - firsts + 1)]
    _check_dense(bounds[-1], ticks, series, rows)

    shifts = bounds[:-1] - firsts
    places, every = ticks + shifts[series], np.repeat(np.arange(len(names)), np.diff(bounds))
    all_ticks = np.arange(bounds[-1]) - shifts[every]
    spread = {name: _spread(column[rows], places, bounds[-1]) for name, column in columns.items()}
    if time:
        spread[time] = np.where(np.isnan(spread[time]), times_of(clock, all_ticks), spread[time])
    if label := framing["series"]:
        spread[label] = spread[label][bounds[every]]
    of_given = np.full(given, -1)
    of_given[rows] = places
    return SeriesGrid(spread, all_ticks, every, names, bounds, of_given)
