"""Sorts runs into contests, each of configurations that can fairly be ranked together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.analysis import labels
from workbench.analysis.criterion import (
    COSTS,
    Criterion,
    broken,
    criterion_for,
    reached_goal,
    result,
)
from workbench.analysis.estimate import Estimate
from workbench.analysis.scores import Scores, estimate_cost, estimate_error, with_allowance_noise
from workbench.analysis.statistics import typical
from workbench.analysis.study import Study
from workbench.arrays import FloatArray, IntArray
from workbench.errors import InputError
from workbench.run import names

STUDY = "workbench.study"  # a column that is added here: the study that holds the run
_DATA_KEYS = [names.DATA_DIGEST, "data.target", "data.task"]
_TEXTS = (names.STOP_REASON, names.SPLIT_DIGEST, names.FAILURE, names.COMMAND, names.LABEL)


@dataclass(frozen=True, eq=False)
class Entry:
    """One configuration."""

    label: str
    settings: labels.Settings
    own: labels.Settings  # those in which others differ from it
    runs: IntArray  # places in the contest's table of runs
    weights: float  # NaN if every run failed
    scores: Scores
    estimate: Estimate
    dropped: bool  # `fit` gave it up before it had run on every fold

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(int(size) for size in self.settings[labels.HIDDEN].split("-") if size != "0")

    def apart_from(self, *keys: str) -> tuple[tuple[str, str], ...]:
        """Equal for configurations that differ in nothing else."""
        return tuple(item for item in self.own.items() if item[0] not in keys)


@dataclass(frozen=True, eq=False)
class Contest:
    studies: Mapping[str, Study]
    runs: pd.DataFrame
    criterion: Criterion
    goal: float  # 0 unless all runs aim at the same goal
    entries: list[Entry]  # the best first

    @property
    def data(self) -> tuple[str, ...]:
        """The table's digest, the targets and the task."""
        return tuple(self.runs[key].iloc[0] for key in _DATA_KEYS)

    @cached_property
    def errors(self) -> FloatArray:
        """The error by which each run is judged."""
        return self.criterion.ranked_errors(self.runs)

    @cached_property
    def all_inputs(self) -> list[str]:
        return labels.all_inputs(self.runs)

    def usable(self, entry: Entry) -> IntArray:
        """The entry's runs that ended with a model."""
        return entry.runs[np.isfinite(self.errors[entry.runs])]

    def holders(self, entry: Entry) -> list[str]:
        """Every study that has the configuration, even if its runs are read from another."""
        configuration = self.runs[names.CONFIGURATION].iat[entry.runs[0]]
        return [name for name, s in self.studies.items() if configuration in s.configurations]

    def by_study(self, runs: IntArray) -> Iterator[tuple[Study, IntArray, list[str]]]:
        """Each study with those of `runs` that it holds, and their ids."""
        homes, run_ids = self._places
        for name, study in self.studies.items():
            if len(held := runs[homes[runs] == name]):
                yield study, held, run_ids[held].tolist()

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        return self.runs[STUDY].to_numpy(), self.runs["run_id"].to_numpy()


def contests_of(studies: Sequence[Study]) -> list[Contest]:
    """The data that was trained on most recently comes first; then by goal, the easiest first."""
    runs = _pooled_runs(studies)
    by_name = {study.name: study for study in studies}
    wishes = {study.notes.get(names.RANK_BY, "auto") for study in studies} - {"auto"}
    rank_by = wishes.pop() if len(wishes) == 1 else "auto"
    goals = pd.to_numeric(runs[labels.GOAL], errors="coerce").fillna(0)
    about_fitting = ((goals > 0) & (rank_by in COSTS)) | (rank_by == "train_error")
    validated = _has_validation(runs) & ~about_fitting
    # Validation can judge a goal like any other setting, but training errors merely obey it.
    keys = [validated, goals.mask(validated, 0)]
    on_data = [group for _, group in runs.groupby(_DATA_KEYS)]
    contests = []
    for on_table in sorted(on_data, key=lambda group: group["started"].max(), reverse=True):
        for (is_validated, _), group in reversed(list(on_table.groupby(keys))):
            aims = goals[group.index]
            goal = float(aims.iloc[0]) if aims.nunique() == 1 else 0.0
            criterion = criterion_for(group, rank_by, validated=is_validated, goal=goal)
            own = group.reset_index(drop=True)
            raced = any(by_name[name].fitted_run for name in own[STUDY].unique())
            contests.append(Contest(by_name, own, criterion, goal, _entries(own, criterion, raced)))
    return contests


def _pooled_runs(studies: Sequence[Study]) -> pd.DataFrame:
    """A run that two studies hold counts once."""
    frames = []
    for study in studies:
        runs = study.runs.assign(**{STUDY: study.name})
        if runs.empty:
            raise InputError(f"The study {study.name!r} holds no runs yet.")
        if study.fitted_run and (trials := _has_validation(runs)).any():
            runs = runs[trials]  # the others are the final refits, which nothing can judge
        frames.append(runs)
    runs = pd.concat(frames).sort_values("status", ascending=False, kind="stable")
    runs = runs.drop_duplicates(names.IDENTITY).reset_index(drop=True)
    texts = (*_DATA_KEYS, *_TEXTS)
    return runs.assign(**{key: runs[key].fillna("") if key in runs else "" for key in texts})


def _has_validation(runs: pd.DataFrame) -> pd.Series:
    """A configuration whose every run failed is taken at its word."""
    counted = pd.DataFrame(
        {"val": result(runs, "val_rows") > 0, "any": result(runs, "train_rows") > 0}, runs.index
    )
    counted = counted.groupby(runs[names.CONFIGURATION]).transform("any")
    wanted = (runs["split"] != "none") & (_numbers(runs, "split.val", 1) > 0)
    return counted["val"] | (~counted["any"] & wanted)


def _numbers(runs: pd.DataFrame, key: str, absent: float) -> FloatArray:
    if key not in runs:
        return np.full(len(runs), float(absent))
    return runs[key].astype(float).fillna(absent).to_numpy()


def _entries(runs: pd.DataFrame, criterion: Criterion, raced: bool) -> list[Entry]:
    members = list(runs.groupby(names.CONFIGURATION).indices.values())
    sizes = np.column_stack([result(runs, name) for name in ("inputs", "outputs", "weights")])
    sizes = np.array([np.fmax.reduce(sizes[places]) for places in members])
    described = labels.describe(runs.iloc[[places[0] for places in members]], sizes[:, :2])

    errors = criterion.ranked_errors(runs)
    seeds, split_seeds, folds = (
        _numbers(runs, key, 0).astype(np.int64) for key in names.REPLICATE_KEYS
    )
    levelling = _levelling(errors, pd.factorize(runs[names.SPLIT_DIGEST])[0], members)
    values, logged = errors * levelling, criterion.errors(runs, criterion.part) * levelling
    if criterion.cost:
        values = np.where(broken(runs), np.nan, result(runs, criterion.cost))
    n_rows = result(runs, f"{criterion.part}_rows")
    every = Scores(values, seeds, split_seeds, folds, np.where(n_rows > 0, n_rows, 1))
    worst = 2 * np.max(values, initial=np.finfo(float).tiny, where=values < 1e300)
    reached, n_folds = reached_goal(runs), len(set(folds))

    entries = []
    for description, places, weights in zip(described, members, sizes[:, 2], strict=True):
        scores = every[places]
        if criterion.cost:
            estimate = estimate_cost(scores, reached[places])
        else:
            estimate = estimate_error(scores, worst)
            estimate = with_allowance_noise(estimate, typical(scores.pooled(logged[places])))
        dropped = raced and len(set(scores.folds)) < n_folds
        entries.append(Entry(*description, places, weights, scores, estimate, dropped))
    return sorted(entries, key=lambda entry: (entry.dropped, _rank(entry, errors[entry.runs])))


def _rank(entry: Entry, errors: FloatArray) -> tuple[float, float, float, str]:
    """Among those with no finite estimate, the fewer broken runs and the lower errors win."""
    if np.isfinite(entry.estimate.value):
        return entry.estimate.value, 0, entry.weights, entry.label
    finite = errors[np.isfinite(errors)]
    error = typical(finite) if len(finite) else np.inf
    return np.inf, 1 - len(finite) / len(errors), error, entry.label


def _levelling(errors: FloatArray, splits: IntArray, members: list[IntArray]) -> FloatArray:
    """Factors that rescale a configuration that ran on only some splits by how easy those were."""
    usable = np.isfinite(errors)
    ran_on = [frozenset(splits[places].tolist()) for places in members]
    most = max(ran_on, key=len)
    complete = np.concatenate([p for p, own in zip(members, ran_on, strict=True) if own == most])
    complete = complete[usable[complete]]
    factors = np.ones(len(errors))
    for places, own in zip(members, ran_on, strict=True):
        if own < most and len(peers := complete[np.isin(splits[complete], list(own))]):
            factors[places] = typical(errors[complete]) / typical(errors[peers])
    return factors
