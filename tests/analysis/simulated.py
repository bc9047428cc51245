"""Simulated studies whose true answer is known."""

import numpy as np
from scipy import stats

from workbench.analysis.estimate import against_best
from workbench.analysis.scores import (
    RowLosses,
    Scores,
    estimate_cost,
    estimate_error,
    with_row_noise,
    with_split_noise,
)
from workbench.analysis.statistics import ALPHA

WORST = 1e3


def over_seeds(values):
    values = np.asarray(values, float)
    zeros = np.zeros(len(values), int)
    return Scores(values, np.arange(len(values)), zeros, zeros, np.ones(len(values)))


def one_split(rng, factors, seeds=10, rows=30, diverging=0.0, count_rows=True):
    """Configurations on shared rows, whose true typical errors are `factors`.

    A residual is the row's noise, plus what the configuration gets wrong there whatever the
    seed, plus the run's own. Some seeds are better than others on every row.
    """
    noise = rng.normal(size=rows)
    estimates = []
    for factor in factors:
        residuals = 0.8 * noise + 0.5 * rng.normal(size=rows)
        residuals = residuals + np.sqrt(0.11) * rng.normal(size=(seeds, rows))
        losses = factor * residuals**2 * rng.lognormal(0, 0.2, (seeds, 1))
        usable = rng.random(seeds) >= diverging
        estimate = estimate_error(over_seeds(np.where(usable, losses.mean(axis=1), np.inf)), WORST)
        if count_rows and usable.any():
            replicates = [RowLosses(np.arange(rows), run) for run in losses[usable]]
            estimate = with_row_noise(estimate, replicates, overlap=0)
        estimates.append(estimate)
    return estimates


def cross_validated(rng, count, rows=60, folds=5, seeds=3, stored=True):
    """Real least-squares fits on overlapping folds. Each sees its own, equally good, inputs."""
    width = 6
    signal = rng.normal(size=(count, rows, width))
    target = rng.normal(size=rows)
    fold_of_row = np.arange(rows) % folds
    estimates = []
    for inputs in signal:
        predicted = np.empty(rows)
        for fold in range(folds):
            held = fold_of_row == fold
            predicted[held] = inputs[held] @ np.linalg.lstsq(inputs[~held], target[~held])[0]
        losses = (predicted + 0.05 * rng.normal(size=(seeds, rows)) - target) ** 2
        values = losses.reshape(seeds, -1, folds).mean(axis=1).ravel()
        seed, fold = np.divmod(np.arange(seeds * folds), folds)
        scores = Scores(values, seed, 0 * seed, fold, np.ones(len(values)))
        estimate = estimate_error(scores, WORST)
        if stored:
            replicates = [RowLosses(np.arange(rows), run) for run in losses]
            estimates.append(with_row_noise(estimate, replicates, overlap=1))
        else:
            estimates.append(with_split_noise(estimate, scores, 1 / (folds - 1)))
    return estimates


def racing(rng, medians, seeds=30, budget=300):
    """Configurations whose runs need a log-normal number of epochs, cut off at the budget."""
    needed = [rng.lognormal(np.log(median), 1, seeds) for median in medians]
    return [estimate_cost(over_seeds(np.minimum(n, budget)), n <= budget) for n in needed]


def true_cost(median, budget=300):
    needed = stats.lognorm(1, scale=median)
    return (needed.expect(ub=budget) + budget * needed.sf(budget)) / needed.cdf(budget)


def told_apart(estimates):
    """For each rival of the apparent best, whether it is declared worse."""
    ranked = sorted(estimates, key=lambda estimate: estimate.value)
    return np.array([contrast.p_value < ALPHA for contrast in against_best(ranked)[1:]])


def covers(interval, truth):
    return interval.low <= truth <= interval.high
