"""A few Gaussian components that describe where points lie. NumPy alone, as `predict` needs it."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray

MOST_DIMENSIONS = 8  # beyond this, one component
_COUNTS = (2, 3, 4, 6, 8)
_MOST_POINTS = 1_500
_STEPS = 25
_RIDGE = 1e-3  # in the points' own units, which are standard deviations


class Gaussian(NamedTuple):
    size: float  # the number of independent points that it accounts for
    centre: FloatArray
    axes: FloatArray  # one a row, each divided by the standard deviation along it

    def squared_distances(self, points: FloatArray) -> FloatArray:
        """Mahalanobis's."""
        return np.square((points - self.centre) @ self.axes.T).sum(axis=1)

    @property
    def log_peak(self) -> float:
        """The log density at the centre, times `size`, but for a constant."""
        return float(np.log(self.size) + np.linalg.slogdet(self.axes)[1])


def log_densities(mixture: list[Gaussian], points: FloatArray) -> FloatArray:
    """(components, points)"""
    return np.array([each.log_peak - each.squared_distances(points) / 2 for each in mixture])


def fit_mixture(points: FloatArray, n_groups: int) -> list[Gaussian]:
    """By expectation–maximisation, with the number of components that has the lowest BIC.

    The points count for no more than the independent groups that they come in.
    """
    points = np.unique(points, axis=0)  # replicates add nothing to where the rows lie
    best = [_single(points, min(len(points), n_groups))]
    if (dimensions := points.shape[1]) > MOST_DIMENSIONS:
        return best
    random = np.random.default_rng(0)
    sample = _dithered(random.permutation(points)[:_MOST_POINTS], random)
    worth = min(n_groups / len(sample), 1.0)
    parameters = (dimensions + 1) * (dimensions + 2) / 2

    def criterion(mixture: list[Gaussian]) -> float:
        fit = np.logaddexp.reduce(log_densities(mixture, sample)).sum()
        return float(len(mixture) * parameters * np.log(worth * len(sample)) - 2 * worth * fit)

    fewest = 4 * (dimensions + 1) / worth
    lowest, misses = criterion([_gaussian(sample, np.ones(len(sample)))]), 0
    for count in _COUNTS:
        if misses == 2 or len(sample) < 2 * count * fewest:
            break
        mixture = _maximised(sample, count, fewest, random)
        misses += 1
        if len(mixture) > 1 and (value := criterion(mixture)) < lowest:
            lowest, misses, each_point = value, 0, min(len(points), n_groups) / len(sample)
            best = [each._replace(size=each.size * each_point) for each in mixture]
    return best


def _single(points: FloatArray, size: int) -> Gaussian:
    """Upright unless Bartlett's test finds correlations, so that absent rows tilt no design."""
    full = _gaussian(points, np.ones(len(points)))._replace(size=size)
    upright = full._replace(axes=np.diag((points.var(axis=0) + _RIDGE) ** -0.5))
    freedom = points.shape[1] * (points.shape[1] - 1) / 2
    chi_square = 2 * size * (full.log_peak - upright.log_peak)
    return full if chi_square > freedom + 2 * np.sqrt(2 * freedom) else upright


def _dithered(points: FloatArray, random: np.random.Generator) -> FloatArray:
    """Spread over the gaps between levels, so that a design's levels are not taken for clusters."""
    gaps = [np.diff(np.unique(column)) for column in points.T]
    widths = np.array([np.median(own) if len(own) else 0.0 for own in gaps])
    return points + widths * random.uniform(-0.5, 0.5, points.shape)


def _gaussian(points: FloatArray, shares: FloatArray) -> Gaussian:
    count = float(shares.sum())
    centre = shares @ points / count
    centred = points - centre
    covariance = (shares * centred.T) @ centred / count + _RIDGE * np.eye(len(centre))
    return Gaussian(count, centre, np.linalg.inv(np.linalg.cholesky(covariance)))


def _maximised(
    points: FloatArray, count: int, fewest: float, random: np.random.Generator
) -> list[Gaussian]:
    """Starts as k-means++ does. A component of under `fewest` points is dropped."""
    squares = np.square(points - points[0]).sum(axis=1)[None]
    for _ in range(count - 1):
        nearest = squares.min(axis=0)
        seed = random.choice(points, p=nearest / nearest.sum())
        squares = np.vstack([squares, np.square(points - seed).sum(axis=1)])
    shares = (squares == squares.min(axis=0)) * 1.0
    for _ in range(_STEPS):
        mixture = [_gaussian(points, own) for own in shares if own.sum() >= fewest]
        densities = log_densities(mixture, points)
        shares = np.exp(densities - densities.max(axis=0))
        shares /= shares.sum(axis=0)
    return mixture
