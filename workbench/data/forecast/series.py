"""From a table as it was read to regular series, and the split that follows their time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

import numpy as np

from workbench import standalone
from workbench.arrays import IntArray
from workbench.data.columns import abridge, counted, find_column
from workbench.data.encoder import naming_rows
from workbench.data.forecast.clock import ROW_CLOCK, find_clock, step_name
from workbench.data.forecast.time_column import on_file_order, time_column
from workbench.data.forecast.time_parts import find_time_parts, joined_name
from workbench.data.spec import ForecastSpec, SplitSpec
from workbench.data.splitting.kinds import KINDS, Pool
from workbench.data.splitting.settle import AUTO, Layout
from workbench.data.table import Dataset, Table, holds_words, make_table
from workbench.documents import Framing, Recipe
from workbench.errors import InputError
from workbench.notes import Note
from workbench.standalone import Columns, is_missing
from workbench.standalone_grid import SeriesError, SeriesGrid, on_grid, series_of
from workbench.standalone_times import with_time

_SPARE_VALUES = 10  # beside two horizons
_ON_INPUTS = ("columns_left_out", "categories")


@contextmanager
def naming_series_rows(row_numbers: IntArray, advice: str = "") -> Iterator[None]:
    """Reports rows that make no series as bad input, under their numbers in the user's file."""
    try:
        with naming_rows(row_numbers):
            yield
    except SeriesError as error:
        raise InputError(f"{error.naming(row_numbers[error.rows])} {advice}".strip()) from None


def as_series(dataset: Dataset, forecast: ForecastSpec | None, split: SplitSpec) -> Dataset:
    """With its rows on a regular grid, if there is a forecast. A second call changes nothing."""
    if forecast is None:
        return dataset
    if split.balance:
        raise InputError("split.balance needs classes, but a forecast is of numbers.")
    series = _regular(dataset, forecast.series, split.time)
    _check_length(series, forecast.horizon)
    return series


@lru_cache(maxsize=16)  # the runs of a sweep share one
def _regular(dataset: Dataset, series: str | None, time: str | None) -> Dataset:
    if len(dataset.targets) > 1:
        raise InputError(
            f"A forecast has one target, but data.target names {abridge(dataset.targets)}. Stack "
            "them in one column, and name each row's series in another: forecast.series."
        )
    if len(dataset.table.columns) == 1:
        columns, numbers = with_blank_lines(dataset.table.columns, dataset.table.row_numbers)
        dataset = replace(dataset, table=make_table(columns, numbers))
    table, (target,) = dataset.table, dataset.targets
    series = series and find_column(list(table.columns), series, "forecast.series")
    framing = Framing(target=target, series=series, time=None, clock=ROW_CLOCK)
    numbers = series_of(framing, table.columns)[1]
    if parts := find_time_parts(dataset, numbers, series) if time == AUTO else {}:
        framing |= {"time": joined_name(parts), "time_parts": parts}
    if time := framing["time"] or time_column(dataset, numbers, time):
        times, dated = with_time(framing, table.columns)[time], bool(parts) or time in table.dates
        known = np.isfinite(times)
        if len(set(zip(numbers[known], times[known], strict=True))) == len(set(numbers[known])):
            raise InputError(f"No series has two different times in {time!r}.")
        framing |= {"time": time, "clock": find_clock(times[known], numbers[known], dated=dated)}
    with naming_series_rows(table.row_numbers, _series_advice(dataset, framing)):
        for name in (*dataset.inputs, target):
            if not holds_words(table.columns[name]):
                standalone.check_domain(name, table.columns[name], "none")
        grid = on_grid(framing, table.columns)
    row_numbers = np.zeros(len(grid.ticks), np.int64)  # 0 for a time that the file lacks
    row_numbers[grid.places[grid.places >= 0][::-1]] = table.row_numbers[grid.places >= 0][::-1]
    columns = {name: grid.columns[name] for name in table.columns}
    regular = replace(
        dataset,
        table=_shared(table, make_table(columns, row_numbers, table.dates)),
        inputs=tuple(n for n in dataset.inputs if n not in (time, series, *parts, *table.dates)),
        framing=framing,
    )
    notes = [
        note
        for note in dataset.notes
        if note.kind not in ("summary", "task")
        # The columns that frame the series are not inputs, but nor are they left out.
        and not (note.kind in _ON_INPUTS and {series, *parts}.issuperset(note.columns))
    ]
    summary, *others = _notes(regular, grid, table.row_numbers)
    others += () if time else on_file_order(dataset, numbers)
    return replace(regular, notes=(summary, *notes, *others))


def with_blank_lines(columns: Columns, row_numbers: IntArray) -> tuple[Columns, IntArray]:
    """In a file of one column a missing value is a blank line, which the reader passes over."""
    places = row_numbers - row_numbers[0]
    if len(places) < 2 or np.median(np.diff(places)) != 1:
        return columns, row_numbers
    spread = {name: np.full(places[-1] + 1, np.nan) for name in columns}
    for name, column in columns.items():
        spread[name][places] = column
    return spread, row_numbers[0] + np.arange(places[-1] + 1)


def _shared(source: Table, table: Table) -> Table:
    """Datasets that differ only in their inputs get one table, and so one set of notes."""
    return _tables_from(source).setdefault(table.digest, table)


@lru_cache(maxsize=4)
def _tables_from(source: Table) -> dict[str, Table]:
    return {}


def _series_advice(dataset: Dataset, framing: Framing) -> str:
    """Names a column that tells rows of equal times apart."""
    columns, time = with_time(framing, dataset.table.columns), framing["time"]
    if framing["series"] or not time or len(np.unique(columns[time])) > 0.6 * len(dataset.table):
        return ""
    for name, column in columns.items():
        cells = column.tolist()
        apart = len(set(zip(cells, columns[time].tolist(), strict=True))) == len(cells)
        if apart and name not in dataset.targets and len(set(cells)) <= len(cells) / 5:
            return f"If {name!r} names several series, set forecast.series to it."
    return (
        "If the table holds several series, forecast.series names their column. If it is one "
        "series in the order of the file, set split.time=none."
    )


def _notes(dataset: Dataset, grid: SeriesGrid, row_numbers: IntArray) -> Iterator[Note]:
    framing, (target,) = dataset.framing, dataset.targets
    assert framing
    text = f"{dataset.name}: {counted(len(dataset.answered), 'value')} of {target}"
    text += f" in {len(grid.names):,} series" * bool(framing["series"])
    if not (time := framing["time"]):
        text += ", in the order of the file"
    elif framing["clock"]["unit"] == "numbers":
        text += f", in steps of {framing['clock']['step']:.6g} in {time}"
    else:
        text += f", one every {step_name(framing['clock'])} by {time}"
    yield Note("summary", text + f"; inputs {abridge(dataset.inputs)}" * bool(dataset.inputs) + ".")
    ends = np.zeros(len(grid.names), np.int64)
    np.maximum.at(ends, grid.series[dataset.answered], dataset.answered)
    ahead = np.arange(len(grid.ticks)) > ends[grid.series]
    if count := np.count_nonzero(ahead & (dataset.table.row_numbers > 0)):
        text = f"Only to forecast: {counted(int(count), 'row')} after the last value of {target}."
        yield Note("future_rows", text, (target,))
    if (gaps := is_missing(grid.columns[target]) & ~ahead).any():
        text = (
            f"{target} has no value at {counted(int(gaps.sum()), 'time')}. As history, such a gap "
            "is filled from earlier values; it is neither learnt nor scored."
        )
        yield Note("gaps", text, (target,))
    placed = np.flatnonzero(grid.places >= 0)
    if len(twice := placed[np.bincount(grid.places[placed])[grid.places[placed]] > 1]):
        rows = tuple(sorted(row_numbers[twice].tolist()))
        text = f"Averaged, as the hour that repeats when clocks go back: rows {abridge(rows)}."
        yield Note("repeated_hour", text, (str(time),), rows)


def _check_length(dataset: Dataset, horizon: int) -> None:
    series = grid_of(dataset).series[dataset.answered]
    longest, needed = int(np.bincount(series).max()), 2 * horizon + _SPARE_VALUES
    if longest < needed:
        most = (longest - _SPARE_VALUES) // 2
        whose = "its longest series" if series.any() else dataset.targets[0]
        raise InputError(
            f"{dataset.name} is too short for forecast.horizon={horizon}: to learn and to be "
            f"tested that far ahead takes {needed:,} values, and {whose} has {longest:,}."
            + f" It allows a horizon of up to {most:,}."
            * (most > 0)
        )


@lru_cache(maxsize=4)
def _stored(table: Table, framing: str, inputs: tuple[str, ...]) -> Dataset:
    own: Framing = json.loads(framing)
    return Dataset("", table, inputs, (own["target"],), "regression", framing=own)


def series_for(recipe: Recipe, table: Table) -> Dataset:
    """The series that a model trained on, from the table that its study keeps."""
    framing = json.dumps({k: own for k, own in recipe.items() if k in Framing.__annotations__})
    return _stored(table, framing, (*recipe["known"], *recipe["past_only"]))


@lru_cache(maxsize=8)
def grid_of(dataset: Dataset) -> SeriesGrid:
    """Of a dataset that `as_series` gave. The grid's rows are the table's."""
    assert dataset.framing, "the dataset is not one of series"
    return on_grid(dataset.framing, dataset.table.columns)


def series_layout(dataset: Dataset, spec: SplitSpec) -> Layout:
    """Every series is cut at the same time. Undated ones are taken to end together."""
    kind = "block" if spec.name == AUTO else spec.name
    if not (KINDS[kind].in_time or kind == "none") or spec.group not in (None, AUTO, "none"):
        setting = "split.group" if KINDS[kind].in_time else f"split={kind}"
        raise InputError(
            f"A forecast is tested on later times, which {setting} does not hold out. Leave it "
            "unset, or use split=block or split=rolling; forecast.series names several series."
        )
    assert dataset.framing
    grid, rows, time = grid_of(dataset), dataset.answered, dataset.framing["time"]
    ticks = grid.ticks
    if not time:
        ends = np.zeros(len(grid.names), np.int64)
        np.maximum.at(ends, grid.series[rows], ticks[rows])
        ticks = ticks - ends[grid.series]
    pool = Pool(dataset, rows, "later dates", ticks - ticks.min() if grid.series.any() else None)
    # A joined time is no column that a stored setting could name.
    return Layout(pool, kind, None, AUTO if "time_parts" in dataset.framing else time, ())
