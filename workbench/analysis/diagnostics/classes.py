"""A classifier's hits and misses."""

import numpy as np

from workbench.analysis.diagnostics.chosen import Part
from workbench.arrays import IntArray


def confusion(part: Part) -> IntArray:
    """Counts by true class (rows) and predicted class. A class with no output is left out."""
    size = part.actual.shape[1]
    known = part.actual.any(axis=1)
    cells = part.actual[known].argmax(axis=1) * size + part.outputs[known].argmax(axis=1)
    return np.bincount(cells, minlength=size**2).reshape(size, size)
