"""Tests on ranks, for methods that were each scored on several tables. Lower is better.

Scores may be infinite. Two that differ by no more than `tolerance` are tied.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from workbench.analysis.statistics import ALPHA
from workbench.arrays import FloatArray

TIE = 0.01  # errors that differ by no more than this share are tied
TOLERANCE = math.log1p(TIE)  # the same, for their logarithms
_MOST_EXACT = 200  # differences; beyond this the normal approximation is as good


def ranks_of(scores: FloatArray, tolerance: float = 0.0) -> FloatArray:
    """One more than the number of better scores, with each tied one as half."""
    ordered = np.sort(scores)
    better = np.searchsorted(ordered, scores - tolerance, "left")
    return (better + np.searchsorted(ordered, scores + tolerance, "right") + 1) / 2


def differences(scores: FloatArray, others: FloatArray, tolerance: float = 0.0) -> FloatArray:
    """Positive where `scores` is the better, and 0 for a tie."""
    with np.errstate(invalid="ignore"):
        gains = others - scores
    return np.where(np.abs(gains) > tolerance, gains, 0.0)


def friedman(ranks: FloatArray) -> tuple[float, float]:
    """Friedman's statistic for (tables, methods) ranks, corrected for ties, and its p-value."""
    freedom = ranks.shape[1] - 1
    centred = ranks - ranks.mean()
    if not centred.any():
        return 0.0, 1.0
    statistic = float(freedom * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum())
    return statistic, float(special.chdtrc(freedom, statistic))


@cache
def critical_difference(tables: int, methods: int) -> float:
    """Nemenyi's: the distance between two mean ranks that luck seldom gives any pair."""
    from scipy.stats import studentized_range  # slow to load

    reach = float(studentized_range.ppf(1 - ALPHA, methods, math.inf))
    return reach * math.sqrt(methods * (methods + 1) / (12 * tables))


def signed_rank(gains: FloatArray) -> float:
    """Wilcoxon's one-sided p for the gains being positive. Exact, with ties too; zeros drop out."""
    gains = gains[gains != 0]
    doubled = (2 * ranks_of(np.abs(gains))).astype(np.int64)
    against = int(doubled[gains < 0].sum())
    if len(gains) > _MOST_EXACT:
        return float(special.ndtr((2 * against - doubled.sum()) / np.linalg.norm(doubled)))
    chances = np.zeros(against + 1)  # of each sum up to that one, when every sign is a coin toss
    chances[0] = 1.0
    for rank in doubled.tolist():
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return float(chances.sum())
