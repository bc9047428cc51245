"""A classifier's hits and misses."""

from typing import NamedTuple

import numpy as np

from workbench.analysis.diagnostics.chosen import Part
from workbench.arrays import FloatArray, IntArray


class Roc(NamedTuple):
    false_alarms: FloatArray
    hits: FloatArray
    area: float


def confusion(part: Part) -> IntArray:
    """Counts by true class (rows) and predicted class. A class with no output is left out."""
    size = part.actual.shape[1]
    known = part.actual.any(axis=1)
    cells = part.actual[known].argmax(axis=1) * size + part.outputs[known].argmax(axis=1)
    return np.bincount(cells, minlength=size**2).reshape(size, size)


def roc(part: Part, index: int) -> Roc | None:
    """One class against the rest. None unless the part has rows of both."""
    from sklearn.metrics import auc, roc_curve

    members = part.actual[:, index] == 1
    if members.all() or not members.any():
        return None
    false_alarms, hits, _ = roc_curve(members, np.nan_to_num(part.outputs[:, index]))
    return Roc(false_alarms, hits, auc(false_alarms, hits))
