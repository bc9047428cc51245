import numpy as np
import pytest
from scipy import stats

from workbench.analysis.contests import contests_of
from workbench.analysis.curves import CurveReader, Curves
from workbench.analysis.scores import Scores
from workbench.analysis.study import Study
from workbench.cli import sweep
from workbench.tracking.store import open_store


def swept(settings):
    sweep.main(["study=s", *settings.split(), "workers=1", "--no-report"])
    with open_store(None) as store:
        study = Study("s", store)
        (contest,) = contests_of({study: study.ranked})
        curves = CurveReader(contest, 40).curves(contest.entries[0])
        return curves, study.runs, list(study.histories(study.runs["run_id"])), study.findings


def test_a_stopped_run_holds_its_kept_epoch_so_the_curve_ends_at_the_typical_error(folder):
    curves, runs, histories, findings = swept("data=ozone network.hidden=6 seed=range(8)")
    kept = runs["final/best_epoch"].astype(int)
    assert kept.nunique() > 1
    assert (kept < runs["final/epochs"]).any()
    held = [
        history["mse/train"].to_numpy()[np.minimum(curves.epochs, epoch)]
        for history, epoch in zip(histories, kept, strict=True)
    ]
    band = curves.by_epoch("train")
    assert (band.at[0], band.at[-1]) == (0, kept.max())
    expected = np.exp(stats.trim_mean(np.log(held), 0.25))
    np.testing.assert_allclose(band.typical, expected, rtol=1e-6)
    ends = {part: curves.by_epoch(part).typical[-1] for part in curves.errors}
    assert ends == pytest.approx(findings.rankings[0].best.errors)


def test_a_diverged_run_ends_as_the_worst(folder):
    curves, runs, *_ = swept("trainer=gd trainer.learning_rate=1e6 seed=range(2)")
    assert set(runs["workbench.stop_reason"]) == {"diverged"}
    first, *_, last = curves.by_epoch("train").typical
    assert first < last == np.inf


def test_by_seconds_each_run_follows_its_own_clock():
    zeros = np.zeros(2, int)
    scores = Scores(np.ones(2), np.arange(2), zeros, zeros, np.ones(2))
    seconds, errors = np.array([[1.0, 2, 3], [10, 20, 30]]), np.array([[4.0, 2, 1]] * 2)
    band = Curves(np.arange(3), seconds, {"train": errors}, scores).by_seconds("train")
    assert (band.low[band.at > 3] == 1).all()
    assert (band.high[band.at < 20] == 4).all()
    assert band.typical[(band.at > 3) & (band.at < 20)] == pytest.approx(2)
