"""Sorts runs into contests, each of configurations that can fairly be ranked together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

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
from workbench.run import labels, names
from workbench.run.settings import (
    Settings,
    Value,
    all_inputs,
    replicate_numbers,
    settings_by_configuration,
)

STUDY = "workbench.study"  # a column that is added here: the study that holds the run
_DATA_KEYS = [names.DATA_DIGEST, "data.target", "data.task"]
_HORIZON = "forecast.horizon"
_TEXTS = (names.STOP_REASON, names.SPLIT_DIGEST, names.FAILURE, names.COMMAND)


@dataclass(frozen=True, eq=False)
class Entry:
    """One configuration."""

    label: str
    settings: Settings
    own: labels.Shown  # those in which others differ from it
    runs: IntArray  # places in the contest's table of runs
    weights: float  # NaN if every run failed
    scores: Scores
    estimate: Estimate
    dropped: bool  # `fit` gave it up before it had run on every fold
    fitted: bool = False  # one of the models that `fit` ends with

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.settings.hidden

    def apart_from(self, *keys: str) -> tuple[tuple[str, Value], ...]:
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
    def name(self) -> str:
        """Of its table."""
        return str(self.runs["data"].iloc[0])

    @cached_property
    def file(self) -> tuple[tuple[str, ...], str]:
        """The parts of its table's path, whichever system wrote it, and the sheet. May be empty."""
        path, sheet = self.runs.iloc[0].reindex(["data.path", "data.sheet"]).fillna("")
        return PureWindowsPath(path).parts, sheet

    @property
    def table(self) -> str:
        return names.table_key(*self.data)

    @property
    def horizon(self) -> int:
        """Of forecasts; 0 for other runs."""
        return int(_horizons(self.runs[:1]).iloc[0])

    @property
    def holds_for(self) -> str:
        return str(self.runs[names.HOLDS_FOR].iloc[0])

    @cached_property
    def errors(self) -> FloatArray:
        """The error by which each run is judged."""
        return self.criterion.ranked_errors(self.runs)

    @cached_property
    def all_inputs(self) -> list[str]:
        return all_inputs(entry.settings for entry in self.entries)

    def usable(self, entry: Entry) -> IntArray:
        """The entry's runs that ended with a model."""
        return entry.runs[np.isfinite(self.errors[entry.runs])]

    def holders(self, entry: Entry) -> list[str]:
        """Every study that has the configuration, even if its runs are read from another."""
        configuration = self.runs[names.CONFIGURATION].iat[entry.runs[0]]
        return [name for name, held in self._configurations.items() if configuration in held]

    @cached_property
    def _configurations(self) -> dict[str, frozenset[str]]:
        return {n: frozenset(s.all_runs[names.CONFIGURATION]) for n, s in self.studies.items()}

    def by_study(self, runs: IntArray) -> Iterator[tuple[Study, IntArray, list[str]]]:
        """Each study with those of `runs` that it holds, and their ids."""
        homes, run_ids = self._places
        for name, study in self.studies.items():
            if len(held := runs[homes[runs] == name]):
                yield study, held, run_ids[held].tolist()

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        return self.runs[STUDY].to_numpy(), self.runs["run_id"].to_numpy()


def contests_of(
    ranked: Mapping[Study, pd.DataFrame], rank_by: str = "auto", first: str = ""
) -> list[Contest]:
    """Those on the table `first` lead, then the data trained on most recently; then by goal."""
    runs = _pooled_runs(ranked)
    by_name = {study.name: study for study in ranked}
    settings = settings_by_configuration(runs)
    goals = runs[names.CONFIGURATION].map({key: each.goal for key, each in settings.items()})
    about_fitting = ((goals > 0) & (rank_by in COSTS)) | (rank_by == "train_error")
    validated = _has_validation(runs, settings) & ~about_fitting
    # Validation can judge a goal like any other setting, but training errors merely obey it.
    # Errors on later dates, on new groups and on rows like the known ones are different things.
    keys = [validated, runs[names.HOLDS_FOR].where(validated, ""), goals.mask(validated, 0)]
    keys.append(_horizons(runs))  # and so are errors over different horizons
    on_data = [
        (names.table_key(*data) == first, group["started"].max(), group)
        for data, group in runs.groupby(_DATA_KEYS)
    ]
    contests = []
    for *_, on_table in sorted(on_data, key=lambda item: item[:2], reverse=True):
        for (is_validated, *_), group in reversed(list(on_table.groupby(keys))):
            aims = goals[group.index]
            goal = float(aims.iloc[0]) if aims.nunique() == 1 else 0.0
            criterion = criterion_for(group, rank_by, validated=is_validated, goal=goal)
            own = group.reset_index(drop=True)
            contests.append(Contest(by_name, own, criterion, goal, _entries(own, criterion)))
    return contests


def _horizons(runs: pd.DataFrame) -> pd.Series:
    given = runs.reindex(columns=[_HORIZON])[_HORIZON]
    return pd.to_numeric(given, errors="coerce").fillna(0)


def _pooled_runs(ranked: Mapping[Study, pd.DataFrame]) -> pd.DataFrame:
    """A run that two studies hold counts once."""
    frames = []
    for study, runs in ranked.items():
        if runs.empty:
            raise InputError(f"The study {study.name!r} holds no runs yet.")
        frames.append(runs.assign(**{STUDY: study.name}))
        for place in runs.index[runs[names.ROLE] != names.TRAINING]:
            losses = study.validation_losses(runs.at[place, "run_id"])
            for name, value in {**losses.mean(), "rows": len(losses)}.items():
                frames[-1].loc[place, names.result(name, "val")] = value
    runs = pd.concat(frames).sort_values("status", ascending=False, kind="stable")
    runs = runs.drop_duplicates(names.IDENTITY).reset_index(drop=True)
    if names.PLUGINS in runs:
        again = runs.duplicated(list(names.SAME_TRAINING)) & (runs[names.ROLE] == names.TRAINING)
        runs = runs[~again].reset_index(drop=True)
    texts = (*_DATA_KEYS, *_TEXTS)
    return runs.assign(**{key: runs[key].fillna("") if key in runs else "" for key in texts})


def _has_validation(runs: pd.DataFrame, settings: Mapping[str, Settings]) -> pd.Series:
    """A configuration whose every run failed is taken at its word."""
    counted = pd.DataFrame(
        {"val": result(runs, "val_rows") > 0, "any": result(runs, "train_rows") > 0}, runs.index
    )
    counted = counted.groupby(runs[names.CONFIGURATION]).transform("any")
    wanted = runs[names.CONFIGURATION].isin(
        [k for k, s in settings.items() if s.asks_for_validation]
    )
    return counted["val"] | (~counted["any"] & wanted)


def _entries(runs: pd.DataFrame, criterion: Criterion) -> list[Entry]:
    members = list(runs.groupby(names.CONFIGURATION).indices.values())
    weights = result(runs, "weights")
    firsts = runs.iloc[[places[0] for places in members]]
    fitted = (firsts[names.ROLE] != names.TRAINING).to_numpy()
    raced = (firsts[names.ORIGIN] == "fit").to_numpy() & ~fitted
    described = labels.describe(runs[runs[names.ROLE] == names.TRAINING])
    for _, run in firsts[fitted].iterrows():
        role = run[names.ROLE]
        label = f"{role} of {run[STUDY]}" if runs[STUDY].nunique() > 1 else role
        settings = Settings(trainer="fit")
        described[run[names.CONFIGURATION]] = labels.Described(label, settings, {"fit": role})

    errors = criterion.ranked_errors(runs)
    seeds, split_seeds, folds = replicate_numbers(runs).to_numpy().T
    levelling = _levelling(errors, pd.factorize(runs[names.SPLIT_DIGEST])[0], members)
    values, logged = errors * levelling, criterion.errors(runs, criterion.part) * levelling
    if criterion.cost:
        values = np.where(broken(runs), np.nan, result(runs, criterion.cost))
    n_rows = result(runs, f"{criterion.part}_rows")
    every = Scores(values, seeds, split_seeds, folds, np.where(n_rows > 0, n_rows, 1))
    worst = 2 * np.max(values, initial=np.finfo(float).tiny, where=values < 1e300)
    reached, n_folds = reached_goal(runs), len(set(folds))

    entries = []
    for number, (key, places) in enumerate(zip(firsts[names.CONFIGURATION], members, strict=True)):
        scores = every[places]
        if criterion.cost:
            estimate = estimate_cost(scores, reached[places])
        else:
            estimate = estimate_error(scores, worst)
            estimate = with_allowance_noise(estimate, typical(scores.pooled(logged[places])))
        dropped = bool(raced[number]) and len(set(scores.folds)) < n_folds
        size = np.fmax.reduce(weights[places])
        entries.append(
            Entry(*described[key], places, size, scores, estimate, dropped, fitted[number])
        )
    return in_rank_order(entries, errors)


def in_rank_order(entries: Sequence[Entry], errors: FloatArray) -> list[Entry]:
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
