"""Statistics on plain arrays. Lower is better, and infinity stands for a run with no result."""

from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.arrays import FloatArray

ALPHA = 0.05
_FEWEST_TO_TRIM = 5


class Interval(NamedTuple):
    """A value and its 95% limits, which are NaN where the runs are too few to give any."""

    value: float
    low: float
    high: float


def log_of(values: FloatArray) -> FloatArray:
    """The logarithm, kept finite for an error of exactly zero."""
    return np.log(np.maximum(values, np.finfo(float).tiny))


def middle_half(values: FloatArray) -> FloatArray:
    """Sorted along the first axis, without the lowest and highest quarter of five or more."""
    count = len(values)
    cut = count // 4 if count >= _FEWEST_TO_TRIM else 0
    return np.sort(values, axis=0)[cut : count - cut]


def typical(values: FloatArray) -> float:
    """The interquartile mean on a log scale: errors differ by factors, not by amounts."""
    return float(np.exp(middle_half(log_of(values)).mean()))


def hit_rate(hits: int, runs: int) -> Interval:
    """The share of successes with Clopper and Pearson's exact limits."""
    low = special.betaincinv(hits, runs - hits + 1, ALPHA / 2) if hits else 0.0
    high = special.betaincinv(hits + 1, runs - hits, 1 - ALPHA / 2) if hits < runs else 1.0
    return Interval(hits / runs, float(low), float(high))


def chance_of_no_hits(runs: int, other_hits: int, other_runs: int) -> float:
    """Fisher's exact test, two-sided by doubling, where one side never succeeded."""
    drawn = np.arange(other_hits)
    return min(1.0, 2 * float(np.prod((other_runs - drawn) / (other_runs + runs - drawn))))


def probability_of_improvement(values: FloatArray, others: FloatArray) -> float:
    """The chance that a draw from `values` is below one from `others`; ties count as half."""
    ordered = np.sort(values)
    below = np.searchsorted(ordered, others, "left") + np.searchsorted(ordered, others, "right")
    return float(below.mean() / (2 * len(values)))


def best_of(values: FloatArray, restarts: FloatArray) -> FloatArray:
    """The median of the best of k draws from `values`, for each k in `restarts`."""
    return np.quantile(values, 1 - 0.5 ** (1 / restarts), method="inverted_cdf")


def adjust_for_many(p_values: FloatArray) -> FloatArray:
    """Hochberg's step-up correction, for comparisons that were fixed in advance."""
    return _step_up(p_values, np.arange(1.0, len(p_values) + 1))


def adjust_for_picking_best(p_values: FloatArray) -> FloatArray:
    """The same for the apparent best against each other one.

    Any of m contenders might have come first, so a step with m of them left counts all their
    m(m − 1)/2 pairs. The closest rival needs no correction: a two-sided test against the
    runner-up already allows for the pick (Hung and Fithian's rank verification).
    """
    rivals = np.arange(1.0, len(p_values) + 1)
    return _step_up(p_values, rivals * (rivals + 1) / 2)


def _step_up(p_values: FloatArray, factors: FloatArray) -> FloatArray:
    order = np.argsort(-p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum.accumulate(p_values[order] * factors)
    return adjusted
