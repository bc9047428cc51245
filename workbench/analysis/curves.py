"""Learning curves of one configuration: the median over its runs, and their middle half."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.analysis.contests import Contest, Entry
from workbench.analysis.criterion import result
from workbench.arrays import FloatArray

_MOST_RUNS, _FEWEST_RUNS = 30, 5
_MOST_EPOCHS = 150_000  # read for one configuration
_POINTS = 120


class Band(NamedTuple):
    at: FloatArray
    low: FloatArray
    median: FloatArray
    high: FloatArray


class History(NamedTuple):
    frame: pd.DataFrame
    diverged: bool


def histories(contest: Contest, entry: Entry) -> list[History]:
    """Of the entry's first seeds, diverged runs included."""
    epochs = result(contest.runs, "epochs")
    runs = entry.runs[np.lexsort((entry.scores.folds, entry.scores.seeds))]
    runs = runs[~np.isnan(epochs[runs])]
    affordable = int(np.searchsorted(np.cumsum(epochs[runs]), _MOST_EPOCHS))
    runs = runs[: min(max(affordable, _FEWEST_RUNS), _MOST_RUNS)]
    return [
        History(frame, bool(np.isinf(contest.errors[run])))
        for study, held, run_ids in contest.by_study(runs)
        for run, frame in zip(held, study.histories(run_ids), strict=True)
    ]


def band(runs: Sequence[History], key: str, by: str) -> Band:
    """`by` is epoch or seconds. A stopped run holds its last value; a diverged one is infinite."""
    clocks = [(run.frame.index if by == "epoch" else run.frame[by]).to_numpy(float) for run in runs]
    ticks = np.concatenate(clocks)
    positive = ticks[ticks > 0]
    at = np.geomspace(positive.min(), positive.max(), _POINTS) if len(positive) else np.zeros(1)
    if by == "epoch":
        at = np.union1d([0], at.round())
    values = np.empty((len(runs), len(at)))
    for row, clock, run in zip(values, clocks, runs, strict=True):
        reached = np.maximum(np.searchsorted(clock, at, "right") - 1, 0)
        row[:] = np.nan_to_num(run.frame[key].to_numpy()[reached], nan=np.inf, posinf=np.inf)
        if run.diverged:
            row[at > clock[-1]] = np.inf
    return Band(at, *np.quantile(values, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf"))
