"""Finds the step that a column of times takes."""

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.calendar import CYCLES
from workbench.documents import Clock
from workbench.standalone_calendar import first_days
from workbench.standalone_grid import DAY_SECONDS, OFF_GRID, WEEK_SECONDS, months_of

ROW_CLOCK = Clock(unit="rows", step=1, start=1, slots=[], day=0)
_MONTH_DAYS = CYCLES["season"].days / 12
_UNITS = {"week": WEEK_SECONDS, "day": DAY_SECONDS, "hour": 3600, "minute": 60, "second": 1}
_SNAP = 0.02  # a step this near to a whole number of a unit is that number
_LAST_DAY = 31


def find_clock(times: FloatArray, series: IntArray, *, dated: bool) -> Clock:
    """Most times lie on its grid, if they are regular at all. Some series has two times."""
    order = np.lexsort((times, series))
    gaps = np.diff(times[order])[np.diff(series[order]) == 0]
    gaps = gaps[gaps > 0]
    # The lower quartile, so that nights, weekends and lost rows do not count.
    short = np.quantile(gaps, 0.25, method="lower")
    step = float(np.median(gaps[np.abs(gaps - short) <= 2 * OFF_GRID * short]))
    if dated and step > 27 and (monthly := _monthly(times, gaps, step)):
        return monthly
    # Times that were rounded, such as 1949.083, give their step only over a long way.
    counts = np.round(gaps / step)
    near = (counts > 0) & (counts < 5)
    step = float(gaps[near].sum() / counts[near].sum())
    if not dated:
        start = float(times.min()) + _phase(times - times.min(), step, step * 1e-9)
        return Clock(unit="numbers", step=float(f"{step:.12g}"), start=start, slots=[], day=0)
    seconds, step = times * DAY_SECONDS, _snapped(step * DAY_SECONDS)
    if DAY_SECONDS < step < WEEK_SECONDS and len(np.unique(np.floor(times) % 7)) < 7:
        step = DAY_SECONDS  # certain days of each week
    start = _phase(seconds, step, 1e-3) % step
    return Clock(unit="seconds", step=step, start=start, slots=_slots(seconds, step, start), day=0)


def _monthly(days: FloatArray, gaps: FloatArray, step: float) -> Clock | None:
    count = round(step / _MONTH_DAYS)
    weekly = np.mean(np.round(gaps) == np.round(step)) > 0.9 and round(step) not in (365, 730)
    if weekly or abs(step - count * _MONTH_DAYS) > 3.5:
        return None
    months = months_of(days)
    at_end = np.median(first_days(months + 1) - days) <= 3
    day = np.floor(days + 1e-9) - first_days(months) + 1
    fixed = np.mean(day == np.median(day)) > 0.8
    return Clock(
        unit="months",
        step=count,
        start=int(np.bincount(months % count).argmax()),
        slots=[],
        day=_LAST_DAY if at_end and not fixed else int(np.median(day)),
    )


def _snapped(seconds: float) -> float:
    for size in _UNITS.values():
        if (count := round(seconds / size)) and abs(seconds - count * size) < _SNAP * min(
            seconds, 5 * size
        ):
            return float(count * size)
    return round(seconds, 3)


def _phase(amounts: FloatArray, step: float, precision: float) -> float:
    """Where most of them lie within a step."""
    mean = np.angle(np.exp(2j * np.pi * (amounts % step) / step).mean()) * step / (2 * np.pi)
    middle = mean + np.median((amounts - mean + step / 2) % step - step / 2)
    return float(np.round(middle / precision) * precision) + 0.0


def _slots(seconds: FloatArray, step: float, start: float) -> list[int]:
    """The steps of a week that have rows, if whole days or times of day never have any."""
    if step > DAY_SECONDS or DAY_SECONDS % step or step < 60:
        return []
    per_day, days = round(DAY_SECONDS / step), np.ptp(seconds) / DAY_SECONDS
    day, within = np.divmod(np.round((seconds - start) / step).astype(np.int64), per_day)
    weekdays = np.unique(day % 7) if days >= 14 else np.arange(7)
    times = np.unique(within)
    if days < 3 or len(times) > 0.9 * per_day:
        times = np.arange(per_day)
    slots = (weekdays[:, None] * per_day + times).ravel()
    return slots.tolist() if len(slots) < 7 * per_day else []


def calendar_seasons(clock: Clock) -> list[float] | None:
    """The steps in a day, a week and a year, where those are at least 2. None without dates."""
    if clock["unit"] == "months":
        return [period for period in [12 / clock["step"]] if period >= 2]
    if clock["unit"] != "seconds":
        return None
    slots, day = clock["slots"], DAY_SECONDS / clock["step"]
    week = len(slots) or 7 * day
    day = len({slot % day for slot in slots}) or day
    year = week * CYCLES["season"].days / 7
    return [float(period) for period in (day, week, year) if period >= 2]


def step_name(clock: Clock) -> str:
    """Such as "month", "working day" or "15 minutes"; "step" where there are no dates."""
    step = clock["step"]
    if clock["unit"] == "months":
        named = {1: "month", 3: "quarter", 12: "year"}
        return named.get(int(step), f"{step:g} months")
    if clock["unit"] != "seconds":
        return "step"
    unit = next((name for name, size in _UNITS.items() if step % size == 0), "second")
    if (count := step / _UNITS[unit]) != 1:
        return f"{count:g} {unit}s"
    return f"working {unit}" if clock["slots"] else unit
