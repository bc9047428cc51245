"""The daily, weekly and yearly cycles that a column of dates can show."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray


class Cycle(NamedTuple):
    days: float
    harmonics: int
    fewest_repeats: float
    ticks_per_day: int  # dates within one tick count as one


CYCLES = {
    "hour": Cycle(days=1.0, harmonics=3, fewest_repeats=3, ticks_per_day=24),
    # Three harmonics and a bias can give each of the seven days its own level.
    "weekday": Cycle(days=7.0, harmonics=3, fewest_repeats=3, ticks_per_day=1),
    "season": Cycle(days=365.2425, harmonics=2, fewest_repeats=1.9, ticks_per_day=1),
}
# A mean resultant length above this puts the rows within about a tenth of the cycle.
_MOST_CONCENTRATED = 0.98


def calendar_for(days: FloatArray) -> tuple[str, ...]:
    """The cycles that the dates cover often enough, and sample finely enough, to be learnt."""
    known = days[np.isfinite(days)]
    return tuple(name for name, cycle in CYCLES.items() if _can_learn(known, cycle))


def periods_for(days: FloatArray, calendar: Collection[str]) -> list[float]:
    """In days, the harmonics of the named cycles that the dates' spacing can resolve."""
    known = days[np.isfinite(days)]
    cycles = [cycle for name, cycle in CYCLES.items() if name in calendar]
    return [period for cycle in cycles for period in _resolved(_gaps(known, cycle), cycle)]


def dates_like(days: FloatArray, periods: Collection[float], span: float) -> FloatArray:
    """Dates over the last `span` days of a column, close enough together to show every period.

    They are an hour or a day apart, and only at hours and on weekdays that the column has.
    """
    known = days[np.isfinite(days)]
    per_day = 24 if min(periods) <= 1 else 1
    ticks = _ticks(known, per_day)
    steps = np.arange(min(np.ceil(span * per_day), np.ptp(ticks) + 1))[::-1]
    for cycle in CYCLES["hour"], CYCLES["weekday"]:
        if cycle.days in periods:
            slots, size = cycle.days * cycle.ticks_per_day, per_day / cycle.ticks_per_day
            steps = steps[np.isin((ticks.max() - steps) // size % slots, ticks // size % slots)]
    return known.max() - steps / per_day


def _ticks(days: FloatArray, per_day: int) -> FloatArray:
    # A whole hour is not exact as a fraction of a day, and may lie just under its tick.
    return np.unique(np.floor(days * per_day + 1e-6))


def _gaps(days: FloatArray, cycle: Cycle) -> FloatArray:
    """In days, between successive distinct dates."""
    return np.diff(_ticks(days, cycle.ticks_per_day)) / cycle.ticks_per_day


def _spacing(gaps: FloatArray) -> float:
    """The lower quartile, so that nights, weekends and lost rows do not count."""
    return float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else np.inf


def _resolved(gaps: FloatArray, cycle: Cycle) -> list[float]:
    """The periods that hold at least two samples (the Nyquist limit)."""
    shortest = 2 * _spacing(gaps)
    periods = (cycle.days / k for k in range(1, cycle.harmonics + 1))
    return [period for period in periods if period >= shortest]


def _can_learn(days: FloatArray, cycle: Cycle) -> bool:
    gaps = _gaps(days, cycle)
    if not _resolved(gaps, cycle):
        return False
    # A long gap, such as the one to a mistyped year, covers little.
    covered = np.minimum(gaps, cycle.days / 2).sum() + _spacing(gaps)
    concentration = abs(np.exp(2j * np.pi * days / cycle.days).mean())
    often = round(covered / cycle.days, 6) >= cycle.fewest_repeats
    return bool(often and concentration <= _MOST_CONCENTRATED)
