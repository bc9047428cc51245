"""Comparisons of really trained networks, read from a real store."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import workbench
from tests.analysis.simulated import covers
from tests.analysis.tables import contests
from workbench.analysis import rows
from workbench.analysis.choice import chosen_run
from workbench.analysis.comparison import compare
from workbench.analysis.statistics import typical
from workbench.analysis.study import Study
from workbench.run import names
from workbench.tracking.store import open_store


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """Runs a sweep and returns its study."""
    with contextlib.chdir(tmp_path_factory.mktemp("store")), open_store(None, create=True) as store:

        def sweep(name, *overrides, **settings):
            workbench.sweep(*overrides, study=name, quiet=True, workers=1, **settings)
            return Study(name, store)

        yield sweep


def table(count=120):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, count))
    part = np.resize(["train", "train", "val", "test"], count)
    y = np.sin(3 * a) + b + rng.normal(0, 0.1, count)
    return pd.DataFrame({"a": a, "b": b, "part": part, "y": y})


GIVEN = ("split=given", "split.column=part", "network.hidden=1,3,6", "seed=range(5)")


def test_test_targets_change_neither_the_ranking_nor_the_chosen_model(swept):
    def outcome(name, frame):
        study = swept(name, *GIVEN, data=frame)
        comparison = compare(contests(study)[0])
        ranking = [
            (e.label, e.estimate.interval, comparison.over_best[e]) for e in comparison.entries
        ]
        (model,) = study.models([chosen_run(study)])
        decided = (ranking, comparison.baseline_over_best(), model.predict(table()).to_dict())
        return decided, comparison.error(comparison.best, "test")

    spoilt = table()
    spoilt.loc[spoilt["part"] == "test", "y"] *= -50
    (clean, clean_test), (changed, changed_test) = outcome("clean", table()), outcome("x", spoilt)
    assert clean == changed
    assert changed_test > 100 * clean_test


def test_the_baseline_is_least_squares_on_the_same_rows(swept):
    study = swept("clean", *GIVEN, data=table())
    comparison = compare(contests(study)[0])
    parts = dict(list(table().groupby("part")))
    line = LinearRegression().fit(parts["train"][["a", "b"]], parts["train"]["y"])
    val, test = (
        np.mean((line.predict(parts[part][["a", "b"]]) - parts[part]["y"]) ** 2)
        for part in ("val", "test")
    )
    assert comparison.baseline.estimate.value == pytest.approx(val)
    assert study.findings.baselines[-1].value == pytest.approx(np.sqrt(test))
    assert comparison.baseline_over_best().p_value < 0.01


@pytest.mark.parametrize(
    ("name", "overrides", "overlap"),
    [
        ("scaled", ["data=diabetes", "scale=minmax,standard", "transform.target=none,log"], 0),
        ("targets", ["data=diabetes", "data.target=[bmi,progression]"], 0),
        ("classes", ["data=iris", "split=kfold", "split.folds=3", "split.fold=range(3)"], 1),
    ],
)
def test_row_losses_add_up_to_the_logged_errors(swept, name, overrides, overlap):
    (contest,) = contests(swept(name, *overrides, "network.hidden=2", "seed=range(3)"))
    stored = rows.StoredRows.of(contest)
    logged = contest.criterion.errors(contest.runs, "val")
    for entry in contest.entries:
        means = [replicate.losses.mean() for replicate in stored.replicates(entry)]
        assert sorted(means) == pytest.approx(sorted(entry.scores.pooled(logged[entry.runs])))
        assert stored.overlap(entry) == overlap


def test_a_sample_of_the_rows_gives_about_the_same_interval(swept, monkeypatch):
    study = swept("long", "network.hidden=3", "seed=range(3)", "data.ignore=part", data=table(6000))
    whole = compare(contests(study)[0]).best.estimate
    monkeypatch.setattr(rows, "MOST_ROWS", 300)
    sampled = compare(contests(study)[0]).best.estimate
    assert sampled.value == whole.value
    assert sampled.noise["rows"].variance == pytest.approx(whole.noise["rows"].variance, rel=0.4)
    assert len(sampled.noise["rows"].units) == 300


@dataclass
class Regrouped:
    """A study's store, showing other runs."""

    study: Study
    frame: pd.DataFrame

    def runs(self, name, deleted):
        return self.frame

    def __getattr__(self, name):
        return getattr(self.study._source, name)


def test_real_studies_are_calibrated(swept):
    """Each split is a study of one configuration against itself, on other seeds.

    Its thousands of test rows give the true error.
    """
    data = ("data=surface", "data.rows=3000", "data.noise=0.2", "split.val=0.02", "split.test=0.94")
    study = swept("many", *data, "network.hidden=5", "split.seed=range(50)", "seed=range(16)")
    winners = covered = 0
    for _, runs in study.runs.groupby("split.seed"):
        halves = runs.assign(**{names.CONFIGURATION: runs["seed"].astype(int) % 2})
        comparison = compare(contests(Study("many", Regrouped(study, halves)))[0])
        winners += not comparison.tied
        truth = typical(runs["final/test_mse"].to_numpy())
        covered += sum(covers(entry.estimate.interval, truth) for entry in comparison.entries)
    assert winners <= stats.binom.ppf(0.99, 50, 0.05)
    assert 88 <= covered < 100
