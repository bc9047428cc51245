"""Which settings of a search matter, by an analysis of variance on the configurations' ranks.

Ranks keep a few wild errors from deciding everything, and give a diverged configuration a place.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from workbench.analysis.axes import searched_axes
from workbench.analysis.contests import Contest
from workbench.analysis.findings import SettingEffect
from workbench.analysis.rank_tests import TOLERANCE, ranks_of
from workbench.analysis.statistics import ALPHA, adjust_for_many, log_of
from workbench.arrays import FloatArray

_FEWEST_SPARE = 4  # degrees of freedom, to measure the scatter with
_SAMPLES_PER_TERM = 4
_HIGHEST_DEGREE = 5
_LEAST_SHARE = 0.02  # among thousands of samples even less would be significant
_END = 0.25  # of the values tried


def setting_effects(contest: Contest) -> list[SettingEffect]:
    """Empty unless the contest is a search, with enough configurations to judge its settings."""
    entries = contest.entries
    if not (axes := searched_axes(contest)):
        return []
    numbers = {a.key: np.array([a.places.get(entry, np.nan) for entry in entries]) for a in axes}
    choices = {
        key: [repr(entry.own[key]) if key in entry.own else None for entry in entries]
        for key in sorted({key for entry in entries for key in entry.own} - numbers.keys())
    }
    errors = np.array([entry.estimate.value for entry in entries])
    return effects_on(errors, pd.DataFrame(numbers | choices))


def effects_on(errors: FloatArray, settings: pd.DataFrame) -> list[SettingEffect]:
    """`settings` has a row for each error, with a gap where a setting does not apply."""
    ranks = ranks_of(log_of(errors), TOLERANCE)
    ranks -= ranks.mean()
    terms = _terms(settings)
    residuals, used = _fitted(ranks, terms)
    spare = len(ranks) - used
    if spare < _FEWEST_SPARE or not ranks.any():
        return []
    scatter = max(float(residuals @ residuals), 1e-12 * float(ranks @ ranks)) / spare
    points = pd.factorize(settings[settings.nunique().idxmax()])[0]
    shares, p_values = [], []
    for key, values in settings.items():
        without, fewer = _fitted(ranks, {k: own for k, own in terms.items() if k != key})
        gain, freedom = max(float(without @ without - residuals @ residuals), 0), used - fewer
        shares.append(max(gain - freedom * scatter, 0) / (ranks @ ranks))
        yardsticks = [(scatter, spare)]
        # A point that is crossed with other axes comes several times, and is one piece of evidence.
        repeats = pd.Series(residuals).groupby([points, pd.factorize(values)[0]])
        if (apart := repeats.ngroups - used) >= _FEWEST_SPARE:
            between = repeats.transform("mean").pow(2).sum()
            yardsticks.append((max(between / apart, scatter), apart))
        tests = (special.fdtrc(freedom, df, gain / freedom / mean) for mean, df in yardsticks)
        p_values.append(max(tests) if freedom else 1.0)
    best = ranks <= np.quantile(ranks, 0.25)
    effects = []
    for key, share, p_value in zip(terms, shares, adjust_for_many(np.array(p_values)), strict=True):
        matters = bool(p_value < ALPHA and share >= _LEAST_SHARE)
        where = _best_values(settings[key], best)
        effects.append(SettingEffect(key, float(share), float(p_value), matters, *where))
    return sorted(effects, key=lambda effect: -effect.share)


def _terms(settings: pd.DataFrame) -> dict[str, FloatArray]:
    """For a number, a polynomial in its rank, whatever its scale; else a column for each value."""
    samples = settings.nunique().max()
    degree = int(np.clip(samples // (_SAMPLES_PER_TERM * settings.shape[1]), 2, _HIGHEST_DEGREE))
    terms = {}
    for key, values in settings.items():
        known = values.dropna()
        if values.dtype.kind == "f":
            places = (2 * known.rank().to_numpy() - 1) / len(known) - 1
            own = np.polynomial.legendre.legvander(places, min(degree, known.nunique() - 1))[:, 1:]
        else:
            own = pd.get_dummies(known, drop_first=True).to_numpy(float)
        terms[str(key)] = columns = np.zeros((len(values), own.shape[1]))
        columns[values.notna()] = own - own.mean(axis=0)
    return terms


def _fitted(ranks: FloatArray, terms: Mapping[str, FloatArray]) -> tuple[FloatArray, int]:
    """The residuals of least squares, and the degrees of freedom that it used."""
    design = np.column_stack([np.ones(len(ranks)), *terms.values()])
    weights, _, used, _ = np.linalg.lstsq(design, ranks)
    return ranks - design @ weights, int(used)


def _best_values(values: pd.Series, best: np.ndarray) -> tuple[float, float, str]:
    """Their range, and the end of the values tried at which most of them lie, if any."""
    if values.dtype.kind != "f" or (good := values[best].dropna()).empty:
        return math.nan, math.nan, ""
    tried = np.unique(values.dropna())
    place = np.searchsorted(tried, good.median()) / (len(tried) - 1)
    end = "low" if place <= _END and good.min() == tried[0] > 0 else ""
    end = "high" if place >= 1 - _END and good.max() == tried[-1] else end
    return float(good.min()), float(good.max()), end
