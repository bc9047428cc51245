"""The factor that follows the size of the held-out errors along the inputs and the predictions.

The square roots of the errors' sizes, which are nearly normal, get a gamma regression on a few
smooth steps along each feature. A feature is taken in only if a score test over the independent
units finds that the size depends on it, so even noise gets no factor.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.analysis.statistics import ALPHA
from workbench.arrays import FloatArray, IntArray
from workbench.data.encoder import features_of
from workbench.documents import Input
from workbench.engine.problem import Layer
from workbench.fit.interval.factor import factor
from workbench.model.ensemble import Member

_FEWEST_ROWS = 20
_MOST_FEATURES = 4  # for each target
_STEP_PLACES = np.arange(1, 14, 2) / 14  # as quantiles of a feature
_RIDGE = 6.0
_ITERATIONS = 15
_LEAST_ROOT, _MOST_RATIO = 0.1, 3.0  # so that neither exact hits nor wild misses take over


class _Steps(NamedTuple):
    """tanh((feature − centre) / width), for a few centres."""

    feature: int
    centres: FloatArray
    widths: FloatArray

    def at(self, features: FloatArray) -> FloatArray:
        return np.tanh((features[:, [self.feature]] - self.centres) / self.widths)


class _Curve(NamedTuple):
    """The log factor of one target: a weight for each step, in order, and a bias."""

    steps: list[_Steps]
    weights: FloatArray
    bias: float


def noise_factor(
    inputs: Sequence[Input],
    targets: Sequence[str],
    features: FloatArray,
    sizes: FloatArray,
    units: IntArray,
) -> Member | None:
    """`features` are those of `inputs`, and `sizes` (rows, targets) of the errors on those rows."""
    if len(sizes) < _FEWEST_ROWS:
        return None
    shapes = _shapes(features)
    curves = [_curve(features, shapes, own, units) for own in sizes.T]
    if not (steps := [each for curve in curves for each in curve.steps]):
        return None
    places = np.concatenate([np.full(len(each.centres), each.feature) for each in steps])
    centres = np.concatenate([each.centres for each in steps])
    widths = np.concatenate([each.widths for each in steps])
    owners = np.repeat(np.arange(len(inputs)), [len(features_of(entry)) for entry in inputs])
    used = np.unique(owners[places])
    first = (places[:, None] == np.flatnonzero(np.isin(owners, used))) / widths[:, None]
    whose = np.repeat(np.arange(len(curves)), [len(curve.weights) for curve in curves])
    second = (np.arange(len(curves))[:, None] == whose) * np.concatenate(
        [c.weights for c in curves]
    )
    layers = [Layer(first, -centres / widths), Layer(second, np.array([c.bias for c in curves]))]
    return factor(
        {"inputs": [inputs[place] for place in used], "pca": None}, targets, "tansig", layers
    )


def _shapes(features: FloatArray) -> FloatArray:
    """What the tests look for: a rise along each feature, and then a bowl along each."""
    spread = features.std(axis=0)
    rises = np.tanh((features - features.mean(axis=0)) / np.where(spread > 0, 2 * spread, 1))
    return np.hstack([rises, rises**2])


def _steps(features: FloatArray, feature: int) -> _Steps:
    values = features[:, feature]
    centres = np.unique(np.quantile(values, _STEP_PLACES))
    if len(centres) < 3:
        return _Steps(feature, values.mean(keepdims=True), values.std(keepdims=True))
    return _Steps(feature, centres, np.maximum(np.gradient(centres), 0.1 * values.std()))


def _curve(features: FloatArray, shapes: FloatArray, sizes: FloatArray, units: IntArray) -> _Curve:
    steps: list[_Steps] = []
    roots = np.sqrt(sizes)
    if not 0 < roots.mean() < np.inf:
        return _Curve(steps, np.empty(0), 0.0)
    roots = np.maximum(roots / roots.mean(), _LEAST_ROOT)
    needed = special.chdtri(1, ALPHA / shapes.shape[1])
    design, ridges = np.ones((len(roots), 1)), [0.0]
    while True:
        weights, residuals = _regress(design, roots, np.array(ridges))
        scores, inflations = _score_tests(design, shapes, residuals, units)
        scores.reshape(2, -1)[:, [each.feature for each in steps]] = 0
        best = int(scores.argmax())
        if scores[best] < needed or len(steps) == _MOST_FEATURES:
            # Twice the logarithm of the root is that of the size.
            return _Curve(steps, 2 * weights[1:], 2 * float(weights[0]) if steps else 0.0)
        steps.append(_steps(features, best % features.shape[1]))
        design = np.hstack([design, steps[-1].at(features)])
        ridges += [_RIDGE * inflations[best]] * len(steps[-1].centres)


def _regress(
    design: FloatArray, roots: FloatArray, ridges: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Fisher scoring with a log link: the weights, and the relative residuals."""
    weights, inverse = np.zeros(len(ridges)), np.linalg.inv(design.T @ design + np.diag(ridges))
    for _ in range(_ITERATIONS):
        residuals = np.minimum(roots * np.exp(-design @ weights), _MOST_RATIO) - 1
        weights += inverse @ (design.T @ residuals - ridges * weights)
    return weights, residuals


def _score_tests(
    design: FloatArray, shapes: FloatArray, residuals: FloatArray, units: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Each shape's chi-square, and how far the rows of a unit inflate the variance behind it."""
    basis = np.linalg.qr(design)[0]
    new = shapes - basis @ (basis.T @ shapes)
    order = np.argsort(units, kind="stable")
    starts = np.unique(units[order], return_index=True)[1]
    terms = new * residuals[:, None]
    by_unit = np.add.reduceat((terms - terms.mean(axis=0))[order], starts)
    independent = np.square(new).sum(axis=0) * np.square(residuals).mean() + 1e-9
    inflations = np.maximum(np.square(by_unit).sum(axis=0) / independent, 1.0)
    return terms.sum(axis=0) ** 2 / (independent * inflations), inflations
