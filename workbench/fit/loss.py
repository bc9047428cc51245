"""The loss that the search minimises, row by row."""

import math

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.table import Dataset

# One confident mistake should not decide a comparison by itself.
_LEAST_PROBABILITY = 1e-6


class Loss:
    """Squared error, or log-loss for classes. Knows the given rows' targets and no others."""

    def __init__(self, dataset: Dataset, rows: IntArray) -> None:
        self._dataset = dataset
        self.classes: list[str] = []
        if dataset.task == "classification":
            self.classes = sorted(set(dataset.table.columns[dataset.targets[0]][rows].tolist()))
        several = len(dataset.targets) > 1
        variances = self.actual(rows).var(axis=0)
        self._weights = 1 / variances / len(variances) if several else np.ones(len(variances))

    def actual(self, rows: IntArray) -> FloatArray:
        """(rows, outputs): the targets, or one-hot classes."""
        columns = [self._dataset.table.columns[name][rows] for name in self._dataset.targets]
        if self.classes:
            return np.asarray(columns[0][:, None] == np.array(self.classes, object), np.float64)
        return np.column_stack(columns)

    def __call__(self, values: FloatArray, actual: FloatArray) -> FloatArray:
        """`values` may have leading axes, one entry for each model."""
        if self.classes:
            return -np.log(np.maximum((values * actual).sum(axis=-1), _LEAST_PROBABILITY))
        with np.errstate(over="ignore"):
            return np.square(values - actual) @ self._weights


def lead(losses: FloatArray, others: FloatArray) -> float:
    """By how many standard errors `losses` are below `others` on the same rows."""
    gains = others - losses
    error = float(gains.std(ddof=1)) / math.sqrt(len(gains))
    return float(gains.mean()) / error if error > 0 else 0.0
