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
from workbench.analysis.scores import Scores, estimate_cost, estimate_error
from workbench.analysis.statistics import typical
from workbench.analysis.study import Study
from workbench.arrays import FloatArray, IntArray
from workbench.errors import InputError
from workbench.run import names

STUDY = "workbench.study"  # a column that is added here: the study that holds the run
_DATA_KEYS = [names.DATA_DIGEST, "data.target", "data.task"]
_TAGS = (names.STOP_REASON, names.SPLIT_DIGEST, names.FAILURE, names.COMMAND)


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
        return _all_inputs(self.runs)

    def usable(self, entry: Entry) -> IntArray:
        """The entry's runs that ended with a model."""
        return entry.runs[np.isfinite(self.errors[entry.runs])]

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
            contests.append(Contest(by_name, own, criterion, goal, _entries(own, criterion)))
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
    texts = (*_DATA_KEYS, *_TAGS)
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


def _all_inputs(runs: pd.DataFrame) -> list[str]:
    lists = sorted(map(labels.input_names, runs[labels.INPUTS].unique()), key=len, reverse=True)
    return list(dict.fromkeys(name for inputs in lists for name in inputs))


def _entries(runs: pd.DataFrame, criterion: Criterion) -> list[Entry]:
    members = list(runs.groupby(names.CONFIGURATION).indices.values())
    firsts = runs.iloc[[places[0] for places in members]]
    records = firsts[labels.configuration_keys(list(runs.columns))].to_dict("records")
    settings = [{k: v for k, v in record.items() if isinstance(v, str)} for record in records]
    own = labels.distinguishing(settings)
    sizes = np.column_stack([result(runs, name) for name in ("inputs", "outputs", "weights")])
    sizes = np.array([np.fmax.reduce(sizes[places]) for places in members])
    inputs = _all_inputs(runs)
    titles = [_label(*parts, inputs) for parts in zip(settings, own, sizes, strict=True)]

    errors = criterion.ranked_errors(runs)
    seeds, split_seeds, folds = (
        _numbers(runs, key, 0).astype(np.int64) for key in names.REPLICATE_KEYS
    )
    if criterion.cost:
        values = np.where(broken(runs), np.nan, result(runs, criterion.cost))
    else:
        values = _on_equal_splits(errors, pd.factorize(runs[names.SPLIT_DIGEST])[0], members)
    n_rows = result(runs, f"{criterion.part}_rows")
    every = Scores(values, seeds, split_seeds, folds, np.where(n_rows > 0, n_rows, 1))
    worst = 2 * np.max(values, initial=np.finfo(float).tiny, where=values < 1e300)
    reached = reached_goal(runs)

    entries = []
    for index, label in enumerate(labels.made_unique(titles)):
        places = members[index]
        scores = every[places]
        if criterion.cost:
            estimate = estimate_cost(scores, reached[places])
        else:
            estimate = estimate_error(scores, worst)
        weights = sizes[index, 2]
        entries.append(Entry(label, settings[index], own[index], places, weights, scores, estimate))
    return sorted(entries, key=lambda entry: _rank(entry, errors[entry.runs]))


def _rank(entry: Entry, errors: FloatArray) -> tuple[float, float, float, str]:
    """Among those with no finite estimate, the fewer broken runs and the lower errors win."""
    if np.isfinite(entry.estimate.value):
        return entry.estimate.value, 0, entry.weights, entry.label
    finite = errors[np.isfinite(errors)]
    error = typical(finite) if len(finite) else np.inf
    return np.inf, 1 - len(finite) / len(errors), error, entry.label


def _label(
    settings: labels.Settings, own: labels.Settings, sizes: FloatArray, inputs: Sequence[str]
) -> str:
    shown = dict(own or {key: settings[key] for key in (labels.HIDDEN, "trainer")})
    if hidden := shown.get(labels.HIDDEN):
        layers = [f"{sizes[0]:.0f}", *([] if hidden == "0" else [hidden]), f"{sizes[1]:.0f}"]
        shown[labels.HIDDEN] = f"hidden={hidden}" if np.isnan(sizes[0]) else "-".join(layers)
    return labels.words(shown, inputs)


def _on_equal_splits(errors: FloatArray, splits: IntArray, members: list[IntArray]) -> FloatArray:
    """Rescale a configuration that ran on only some of the splits by how easy those were."""
    usable = np.isfinite(errors)
    ran_on = [frozenset(splits[places].tolist()) for places in members]
    most = max(ran_on, key=len)
    complete = np.concatenate([p for p, own in zip(members, ran_on, strict=True) if own == most])
    complete = complete[usable[complete]]
    levelled = errors.copy()
    for places, own in zip(members, ran_on, strict=True):
        if own < most and len(peers := complete[np.isin(splits[complete], list(own))]):
            levelled[places] *= typical(errors[complete]) / typical(errors[peers])
    return levelled
