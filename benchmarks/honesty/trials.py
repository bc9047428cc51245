"""One generated table through `fit`, a sweep or scikit-learn, judged on the rows that come next."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import cross_val_predict

import workbench
from benchmarks.honesty.families import Tables
from workbench.analysis.findings import Findings
from workbench.analysis.study import Study
from workbench.config.compose import single_request
from workbench.fit.findings import findings_of
from workbench.fit.memory_store import MemoryStore
from workbench.fit.search import Found, Search
from workbench.sweeps.loading import load_dataset
from workbench.sweeps.progress import Progress
from workbench.tracking.store import open_store


class Outcome(NamedTuple):
    true_over_promised: float
    coverage: float  # NaN for classes
    claims_signal: bool
    left_out_a_row: bool


def _error(actual: pd.Series, predicted: np.ndarray) -> float:
    """RMSE, or the share of wrong classes."""
    if actual.dtype.kind == "f":
        return float(np.sqrt(np.mean((actual.to_numpy() - predicted) ** 2)))
    return float(np.mean(actual.to_numpy() != predicted))


@contextlib.contextmanager
def _as_file(frame: pd.DataFrame) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "table.csv"), index=False)
        yield file


def _fit(frame: pd.DataFrame, effort: float) -> Found:
    """`workbench fit FILE`, but for the store and the report."""
    with _as_file(frame) as file:
        request = single_request({"data.path": file, "workers": 1, "fit.effort": effort})
        search = Search(request, load_dataset(request.spec))
    return search.run(MemoryStore(), "", Progress(quiet=True))


def by_thirds(tables: Tables, effort: float = 1.0) -> np.ndarray:
    """The interval's coverage and then its mean width, (2, 3), in each third of x1's range."""
    rows = _fit(tables.known, effort).ensemble.model.predict(tables.next)
    lower, upper, thirds = rows["lower_y"], rows["upper_y"], pd.cut(rows["x1"], 3, labels=False)
    measures = (rows["y"].between(lower, upper), upper - lower)
    return np.array([each.groupby(thirds).mean() for each in measures])


def with_fit(tables: Tables, effort: float = 1.0) -> Outcome:
    found = _fit(tables.known, effort)
    findings, actual = findings_of(found, {}), tables.next["y"]
    predicted = found.ensemble.model.predict(tables.next)
    promised = findings.estimates[0].value
    if classes := "lower_y" not in predicted:
        promised = 1 - promised
    return Outcome(
        _error(actual, predicted["predicted_y"].to_numpy()) / promised,
        np.nan if classes else actual.between(predicted["lower_y"], predicted["upper_y"]).mean(),
        findings.beats_guessing,
        any(note.kind == "mistyped" for note in findings.cautions),
    )


def with_scikit_learn(tables: Tables) -> float:
    """True over promised error of a default random forest under default cross-validation."""

    def inputs(frame: pd.DataFrame) -> pd.DataFrame:
        numbers = frame.filter(like="x")
        return numbers.assign(date=frame["date"].astype("int64")) if "date" in frame else numbers

    known, following = tables
    kind = RandomForestRegressor if known["y"].dtype.kind == "f" else RandomForestClassifier
    forest = kind(random_state=0)
    promised = _error(known["y"], cross_val_predict(forest, inputs(known), known["y"]))
    forest.fit(inputs(known), known["y"])
    return _error(following["y"], forest.predict(inputs(following))) / promised


def with_sweep(frame: pd.DataFrame, *overrides: str) -> Findings:
    with _as_file(frame) as file:
        uri = str(file.parent)
        workbench.sweep(*overrides, {"tracking.uri": uri}, data=file, workers=1, quiet=True)
        with open_store(uri) as store:
            findings = Study(file.stem, store).findings
    assert findings
    return findings


def claims_signal_in_sweep(tables: Tables) -> bool:
    return with_sweep(tables.known, "network.hidden=3,10", "seed=range(5)").beats_guessing


def names_false_winner(tables: Tables) -> bool:
    """Between two networks that each see one input, where neither input tells anything."""
    overrides = ("data.inputs=x1,x2", "network.hidden=3", "seed=range(8)")
    return with_sweep(tables.known, *overrides).rankings[0].best.standing == "best"
