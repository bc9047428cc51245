"""The factor that widens an interval where the training rows are sparse.

The rows are described by a Gaussian mixture. Each component's log density is a quadratic, so a
softmax layer over squares and products weighs the components against a constant level. The share
that goes to that level is near 0 among the rows, and rises to 1 in a gap or beyond them.
"""

from collections.abc import Sequence

import numpy as np

from workbench import standalone
from workbench.data.pca import fit_pca
from workbench.data.table import SomeRows
from workbench.documents import Features
from workbench.engine.problem import Layer
from workbench.fit.interval.factor import factor
from workbench.model.ensemble import Member
from workbench.model.mixture import MOST_DIMENSIONS, fit_mixture, log_densities
from workbench.model.support import standardised

_WIDEST = 4.0  # far from every row; no held-out row can tell what is right there
_COMPONENTS = 6  # that stand for many inputs
_SOFTNESS = 0.9  # with this, the rim of evenly spread rows is only a little wider than the middle
_FEW_ROWS = 10  # added, so that a tiny table's interval is not all rim
_DEPTH = 0.65  # times log(rows), from the usual density down to the level: more rows reach further


def sparseness_factor(
    numbers: Sequence[str], targets: Sequence[str], training: SomeRows, n_groups: int
) -> Member | None:
    if not (inputs := standardised(numbers, training)):
        return None
    encoding: Features = {"inputs": inputs, "pca": None}
    if len(inputs) > MOST_DIMENSIONS:
        encoding["pca"] = fit_pca(standalone.encode(encoding, training), _COMPONENTS, "standard")
    points = standalone.encode(encoding, training)
    mixture, width = fit_mixture(points, n_groups), points.shape[1]
    first, second = np.triu_indices(width)
    encoding["terms"] = np.column_stack([first, second]).tolist()

    softness = _SOFTNESS / np.sqrt(width)
    usual = np.median(np.logaddexp.reduce(softness * log_densities(mixture, points)))
    level = usual - _DEPTH * np.log(training.count + _FEW_ROWS)
    weights, biases = np.zeros((len(mixture) + 1, width + len(first))), np.zeros(len(mixture) + 1)
    for place, each in enumerate(mixture):
        precision = each.axes.T @ each.axes
        products = -precision[first, second] * np.where(first == second, 0.5, 1.0)
        weights[place] = softness * np.concatenate([precision @ each.centre, products])
        biases[place] = (
            softness * (each.log_peak - each.centre @ precision @ each.centre / 2) - level
        )
    widening = np.zeros((len(targets), len(biases)))
    widening[:, -1] = np.log(_WIDEST)
    layers = [Layer(weights, biases), Layer(widening, np.zeros(len(targets)))]
    return factor(encoding, targets, "softmax", layers)
