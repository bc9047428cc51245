"""Thins a run's history to the points that are logged as curves."""

from functools import lru_cache

import numpy as np

from workbench.arrays import FloatArray, IntArray

MOST_POINTS = 101
_CURVES = ("mse/", "cross_entropy/", "accuracy/")
# Each stride divides the later round numbers, so that epochs such as 250 and 300 are logged.
_STRIDES = (1, 2, 5, *(round(base * 10**power) for power in range(1, 10) for base in (1, 2.5, 5)))


def _ladder(budget: int, density: int) -> list[int]:
    """Epochs whose spacing is at most 1/density of the epoch."""
    steps = [0]
    while steps[-1] < budget:
        stride = max(s for s in _STRIDES if s == 1 or s * density <= steps[-1])
        steps.append(min(budget, (steps[-1] // stride + 1) * stride))
    return steps


@lru_cache(maxsize=256)
def logged_epochs(budget: int) -> IntArray:
    """Every epoch at first, then thinner."""
    ladders = (_ladder(budget, density) for density in range(MOST_POINTS // 2, 0, -1))
    return np.array(next(steps for steps in ladders if len(steps) <= MOST_POINTS), dtype=np.int64)


def thinned(history: dict[str, FloatArray], steps: IntArray) -> dict[str, FloatArray]:
    """A stopped run holds its last value, or the UI's grouped curves would zigzag."""
    return {
        key: finite_or_nan(values.take(steps, mode="clip"))
        for key, values in history.items()
        if key.startswith(_CURVES)
    }


def finite_or_nan(values: FloatArray) -> FloatArray:
    """MLflow would store an infinity as the largest number."""
    values[np.isinf(values)] = np.nan
    return values
