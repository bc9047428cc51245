"""Statistics on plain arrays. Lower is better, and infinity stands for a run with no result."""

import numpy as np
from scipy import special

from workbench.analysis.findings import Interval
from workbench.arrays import FloatArray, IntArray

ALPHA = 0.05
_FEWEST_TO_TRIM = 5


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


def hit_rate(hits: float, runs: float) -> Interval:
    """The share of successes with Clopper and Pearson's exact limits."""
    low = special.betaincinv(hits, runs - hits + 1, ALPHA / 2) if hits else 0.0
    high = special.betaincinv(hits + 1, runs - hits, 1 - ALPHA / 2) if hits < runs else 1.0
    return Interval(hits / runs, float(low), float(high))


def unit_sums(values: FloatArray, units: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """Each unit's sum of deviations from the mean. Units are numbered from 0."""
    deviations = values - np.average(values, weights=weights)
    sums = np.bincount(units, deviations if weights is None else weights * deviations)
    return sums.astype(np.float64)


def effective_rows(values: FloatArray, units: IntArray, weights: FloatArray | None = None) -> float:
    """How many independent rows would pin the mean down as well: between the units and the rows."""
    weights = np.ones(len(values)) if weights is None else weights
    sizes = np.bincount(units, weights)
    fewest, most = (weights.sum() ** 2 / np.square(own).sum() for own in (sizes, weights))
    clustered = np.square(unit_sums(values, units, weights)).sum()
    if not clustered > 0:
        return float(fewest)
    apart = np.square(unit_sums(values, np.arange(len(values)), weights)).sum()
    return float(np.clip(most * apart / clustered * (1 - 1 / len(sizes)), fewest, most))


def chance_of_gain(losses: FloatArray, others: FloatArray, units: IntArray) -> float:
    """One-sided p for `losses` being the lower: the jackknife, over units, of their log ratio."""
    ours, theirs = (np.bincount(units, own) for own in (losses, others))
    left_out = log_of(theirs.sum() - theirs) - log_of(ours.sum() - ours)
    error = float(left_out.std() * np.sqrt(len(ours) - 1))
    gain = float(np.diff(log_of(np.array([ours.sum(), theirs.sum()])))[0])
    return float(special.stdtr(len(ours) - 1, -gain / max(error, 1e-12)))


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
