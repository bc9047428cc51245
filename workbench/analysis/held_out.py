"""From errors on held-out rows to the error, limits and interval to expect on the next ones."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.analysis.findings import Interval
from workbench.analysis.statistics import ALPHA, effective_rows, hit_rate, unit_sums
from workbench.arrays import FloatArray, IntArray
from workbench.data.splitting.split import Split

_AHEAD = 0.25  # estimates for later dates cover a further stretch of this share of the table
_WANDERING = 0.5  # an interval allows for at least the growth of a random walk
_DRIFT_FREEDOM = 2  # however many stretches there are, they show only a few turns of a drift


class Predicted(NamedTuple):
    """What a model that trained on `split` predicts for some of the rows that it held out."""

    split: Split
    rows: IntArray
    values: FloatArray


class HeldOut:
    """Predictions for the rows of one or several folds. `actual` covers the whole table."""

    def __init__(self, pieces: Sequence[Predicted], actual: FloatArray, final: Split) -> None:
        self.pieces, self._final = pieces, final
        self.rows = np.concatenate([piece.rows for piece in pieces])
        self.values = np.concatenate([piece.values for piece in pieces])
        self.actual = actual[self.rows]
        self.in_time = final.holds_for == "later dates"
        self.units = np.unique(final.units(self.rows), return_inverse=True)[1]
        self.n_units = int(self.units.max()) + 1

    def rmse(self, target: int) -> Interval:
        """Chi-square limits, with fewer degrees of freedom where few units hold most error."""
        errors = self._errors(target)
        squares, count = np.square(errors), self.n_units
        mean = float(squares.mean())
        if count < 2 and len(errors) > 1:
            return Interval(math.sqrt(mean), math.nan, math.nan)
        spread = float(np.square(unit_sums(squares, self.units)).sum()) / len(errors) ** 2
        spread *= count / max(count - 1, 1)
        freedom = min(len(errors), 2 * mean**2 / spread) if spread > 0 else count
        if count < len(errors):
            freedom /= _student_factor(count - 1, 1 - ALPHA / 2) ** 2
        if self.in_time:
            mean, drift_freedom = self._later(errors)
            freedom = min(freedom, drift_freedom)
        return rmse_limits(mean, max(freedom, 1))

    def share(self, outcomes: FloatArray, weights: FloatArray | None = None) -> Interval:
        """The mean of outcomes of 0 or 1, with exact limits for as many rows as they are worth."""
        weights = np.ones(len(outcomes)) if weights is None else weights
        share = float(np.average(outcomes, weights=weights))
        rows = effective_rows(outcomes, self.units, weights)
        return Interval(share, *hit_rate(share * rows, rows)[1:])

    def half_width(self, target: int, coverage: float, scales: FloatArray | float = 1.0) -> float:
        """The conformal quantile of the errors' sizes over `scales`, counting units, not rows."""
        errors = self._errors(target) / scales
        sizes = np.abs(errors)
        if self.in_time:
            later, freedom = self._later(errors, least_power=_WANDERING)
            growth = math.sqrt(later / np.square(errors).mean()) if errors.any() else 1.0
            doubt = _student_factor(freedom, (1 + coverage) / 2)
            return float(np.quantile(sizes, coverage, method="weibull")) * growth * doubt
        inside = (sizes <= np.quantile(sizes, coverage)) * 1.0
        level = coverage * (1 + 1 / effective_rows(inside, self.units))
        return float(np.quantile(sizes, min(level, 1), method="interpolated_inverted_cdf"))

    def _errors(self, target: int) -> FloatArray:
        return self.values[:, target] - self.actual[:, target]

    @cached_property
    def _times(self) -> IntArray:
        final = self._final
        return np.sort(final.groups_of(np.concatenate([final.train, final.val, final.test])))

    def _places(self, rows: IntArray) -> FloatArray:
        """How many of the table's rows come before each."""
        times = self._final.groups_of(rows)
        return (self._times.searchsorted(times) + self._times.searchsorted(times, "right")) / 2

    @property
    def rows_ahead(self) -> int:
        return math.ceil(_AHEAD * len(self._times)) if self.in_time else 0

    def _later(self, errors: FloatArray, least_power: float = 0.0) -> tuple[float, float]:
        """The MSE to expect after the table's end, and its degrees of freedom.

        A model learns the average level of its training rows. Where the level drifts, each
        stretch's mean error grows with its distance from their middle: in proportion under a
        steady trend, and not at all if the level only wavers. The share of those means that a
        trend explains sets the power between the two.
        """
        count, sizes = self.n_units, np.bincount(self.units)
        observed = float(np.square(errors).mean())
        if not (count > 1 and 0 < observed < math.inf):
            return observed, 1.0
        distances = np.concatenate(
            [self._places(p.rows) - self._places(p.split.train).mean() for p in self.pieces]
        )
        means, far = (np.bincount(self.units, own) / sizes for own in (errors, distances))
        between = float(sizes @ means**2) / len(errors)
        chance = (observed - between) * count / max(len(errors) - count, 1)
        drift = max(between - chance, 0.0)
        if not drift:
            return observed, len(errors)
        reach = float(sizes @ far**2) / len(errors)
        steady = (sizes @ (means * far) / len(errors)) ** 2 / (reach * between)
        start = len(self._times) - self._places(self._final.train).mean()
        ahead = (start + self.rows_ahead / 2) ** 2 + self.rows_ahead**2 / 12
        later_drift = float(drift * max(ahead / reach, 1) ** max(float(steady), least_power))
        later = observed - drift + later_drift
        share = later_drift / later
        return later, 1 / (share**2 / _DRIFT_FREEDOM + (1 - share) ** 2 / len(errors))


def rmse_limits(mse: float, freedom: float) -> Interval:
    low, high = np.sqrt(mse * freedom / special.chdtri(freedom, [ALPHA / 2, 1 - ALPHA / 2]))
    return Interval(math.sqrt(mse), float(low), float(high))


def _student_factor(freedom: float, level: float) -> float:
    """How much wider Student's quantile is than the normal one."""
    return float(special.stdtrit(freedom, level) / special.ndtri(level))
