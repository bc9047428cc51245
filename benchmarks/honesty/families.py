"""Generated tables of the kinds that fool an error estimate, each with the rows that come next."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

NEXT_ROWS = 2_000


class Tables(NamedTuple):
    known: pd.DataFrame  # the target is `y`, last
    next: pd.DataFrame


class Family(NamedTuple):
    make: Callable[[np.random.Generator], Tables]
    in_time: bool = False


def _signal(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + x[:, 0] * x[:, 2] / 2


def _frame(x: np.ndarray, y: np.ndarray, **first: object) -> pd.DataFrame:
    return pd.DataFrame(first | {f"x{k + 1}": column for k, column in enumerate(x.T)} | {"y": y})


def _scattered(rng: np.random.Generator, rows: int, heavy: bool = False) -> pd.DataFrame:
    x = rng.uniform(-1, 1, (rows, 3))
    return _frame(
        x, _signal(x) + 0.2 * (rng.standard_t(3, rows) if heavy else rng.normal(size=rows))
    )


def independent(rng: np.random.Generator) -> Tables:
    return Tables(_scattered(rng, 150), _scattered(rng, NEXT_ROWS))


def copied(rng: np.random.Generator) -> Tables:
    rows = _scattered(rng, 75)
    return Tables(pd.concat([rows, rows]), _scattered(rng, NEXT_ROWS))


def replicated(rng: np.random.Generator, signal: float = 1.0) -> Tables:
    """Each condition is set up once and measured four times, with its inputs read back."""

    def conditions(count: int) -> pd.DataFrame:
        x = rng.uniform(-1, 1, (count, 3))
        y = np.repeat(signal * _signal(x) + 0.25 * rng.normal(size=count), 4)
        x = np.repeat(x, 4, axis=0) + 0.005 * rng.normal(size=(4 * count, 3))
        return _frame(x, y + 0.05 * rng.normal(size=len(y))).sample(frac=1, random_state=rng)

    return Tables(conditions(45), conditions(NEXT_ROWS // 4))


def subjects(rng: np.random.Generator, classes: bool = False, signal: float = 1.0) -> Tables:
    """Inputs tell the subjects apart, and each subject has a level, or a class, of its own."""

    def recordings(count: int) -> pd.DataFrame:
        own = rng.uniform(-1, 1, (count, 4))
        x = np.repeat(own, 5, axis=0) + 0.15 * rng.normal(size=(5 * count, 4))
        ids = np.repeat([f"P{number:03}" for number in range(count)], 5)
        if classes:
            ill = signal * (own[:, 0] + own[:, 1]) + 0.6 * rng.normal(size=count) > 0
            y = np.repeat(np.where(ill, "ill", "well"), 5)
        else:
            level = np.repeat(0.4 * rng.normal(size=count), 5)
            y = signal * _signal(x) + level + 0.1 * rng.normal(size=len(x))
        return _frame(x, y, patient_id=ids).sample(frac=1, random_state=rng)

    return Tables(recordings(40), recordings(NEXT_ROWS // 5))


def _slow(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """An autoregressive series of unit variance."""
    steps = rng.normal(size=(shape[0] + 200, *shape[1:])) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], steps, axis=0)[200:]


def _walk(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.normal(size=shape).cumsum(axis=0) / np.sqrt(shape[0])


def dated(rng: np.random.Generator, newest_first: bool = False, signal: float = 1.0) -> Tables:
    """Daily rows with a weekly season, on a level that has a trend and wanders."""
    known, days = 200, np.arange(250)
    x = 0.5 * _slow(rng, (len(days), 3), 0.7) if signal else _walk(rng, (len(days), 3))
    drift = rng.normal() * days / known + _walk(rng, days.shape)
    season = 0.4 * np.sin(2 * np.pi * days / 7) + 0.5 * (days % 7 > 4)
    y = signal * (_signal(x) + season) + drift + 0.2 * rng.normal(size=len(days))
    frame = _frame(x, y, date=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    return Tables(frame[:known][:: -1 if newest_first else 1], frame[known:])


def log(rng: np.random.Generator, signal: float = 1.0) -> Tables:
    """No date, but the inputs and the errors both change slowly."""
    x = 0.5 * _slow(rng, (300, 3), 0.95)
    y = signal * _signal(x) + 0.3 * _slow(rng, (300,), 0.95) + 0.05 * rng.normal(size=300)
    frame = _frame(x, y)
    return Tables(frame[:240], frame[240:])


def mistyped(rng: np.random.Generator) -> Tables:
    known, following = independent(rng)
    known.loc[rng.integers(len(known)), "y"] *= 100
    return Tables(known, following)


def heavy_tails(rng: np.random.Generator) -> Tables:
    """Student's t with 3 degrees of freedom."""
    return Tables(_scattered(rng, 200, heavy=True), _scattered(rng, NEXT_ROWS, heavy=True))


def uneven_noise(rng: np.random.Generator, ratio: float = 10.0) -> Tables:
    """The noise's standard deviation grows by `ratio`, in a straight line along x1."""

    def rows(count: int) -> pd.DataFrame:
        x = rng.uniform(-1, 1, (count, 3))
        deviations = np.interp(x[:, 0], [-1, 1], [0.5 / ratio, 0.5])
        return _frame(x, _signal(x) + deviations * rng.normal(size=count))

    return Tables(rows(400), rows(3 * NEXT_ROWS))


NOISES = {
    "Grows tenfold": Family(uneven_noise),
    "Even": Family(lambda rng: uneven_noise(rng, ratio=1)),
}
FAMILIES = {
    "Independent rows": Family(independent),
    "Copied rows": Family(copied),
    "Near-identical replicates": Family(replicated),
    "Subjects, numbers": Family(subjects),
    "Subjects, classes": Family(lambda rng: subjects(rng, classes=True)),
    "Dated, oldest first": Family(dated, in_time=True),
    "Dated, newest first": Family(lambda rng: dated(rng, newest_first=True), in_time=True),
    "Undated log": Family(log, in_time=True),
    "A mistyped target": Family(mistyped),
    "Heavy tails": Family(heavy_tails),
}
NOTHING_TO_LEARN = {
    "Replicates": Family(lambda rng: replicated(rng, signal=0)),
    "Subjects, classes": Family(lambda rng: subjects(rng, classes=True, signal=0)),
    "Dated random walks": Family(lambda rng: dated(rng, signal=0), in_time=True),
    "Undated log": Family(lambda rng: log(rng, signal=0), in_time=True),
}
