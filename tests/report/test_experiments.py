"""Every shipped experiment runs, gives a clean page, and finds what the docs say it does."""

import numpy as np
import pytest

from tests.browser import chromium, visit
from tests.report.pages import figure_faults
from workbench.analysis.study import Study
from workbench.config.experiment import experiment_names
from workbench.run import names
from workbench.tracking.store import open_store

TRAIN, VAL = "final/train_mse", "final/val_mse"


def medians(study, result, *keys):
    return study.runs.groupby(list(keys), dropna=False)[result].median()


def share_stopped(study, reason, *keys):
    stopped = study.runs.assign(stopped=study.runs[names.STOP_REASON] == reason)
    return stopped.groupby(list(keys))["stopped"].mean()


def depth(study):
    reached = share_stopped(study, "goal", "stop.goal", "network.hidden")
    assert reached["0.0001", "4"] < 0.25 < 0.8 < reached["0.0001", "10"]
    assert reached["1e-06", "10"] == 0
    assert 0.3 < reached["1e-06", "4-4"] < 0.7


def discontinuity(study):
    errors = medians(study, TRAIN, "network.hidden")
    assert set(study.runs["final/weights"]) == {37, 61}
    assert errors["12"] < errors[["8-2", "6-3", "3-6", "2-8"]].min()


def trainers(study):
    errors = medians(study, TRAIN, "network.hidden", "trainer")["4"]
    assert errors["lm"] < errors["gdx"] < errors["gd"]
    assert share_stopped(study, "goal", "trainer")["gd"] == 0


def wave(study):
    reached = share_stopped(study, "goal", "trainer")
    assert reached["gd"] == 0 and reached["gdx"] < 0.2 and reached["lm"] > 0.9


def online_vs_batch(study):
    reached = share_stopped(study, "goal", "trainer")
    assert reached["gdm"] == 0 and reached["online"] == reached["lm"] == 1


def learning_rate(study):
    keys = ("trainer.learning_rate", "trainer.momentum")
    assert medians(study, TRAIN, *keys).idxmin()[0] == "0.4"
    assert share_stopped(study, "diverged", *keys)["0.4", "0.0"] == 1


def initial_weights(study):
    errors = medians(study, TRAIN, "search", "init.range")["none"]
    assert errors["50.0"] > 10 * errors["0.5"]


def width(study):
    errors = medians(study, VAL, "network.hidden")
    assert errors.idxmin() in ("4", "5")
    assert errors["24"] > errors["0"]


def early_stopping(study):
    errors = medians(study, VAL, "trainer", "stop.restore")
    assert errors["br", "last"] < errors["lm", "best"] < errors["lm", "last"] / 5


def extrapolation(study):
    models = study.models(study.runs["run_id"].tolist())
    at_ten = [model.values({"x": np.array([10.0])})[0, 0] for model in models]
    assert min(at_ten) < -0.1 and max(at_ten) > 0.1


def ozone(study):
    errors = medians(study, VAL, "trainer", "network.hidden")
    assert errors["br", "12-6"] < errors["lm", "0"] < errors["gdm", "12-6"]


def classification(study):
    assert study.runs.groupby(names.LABEL)["final/val_accuracy"].mean().min() > 0.97


def forecasting(study):
    errors = medians(study, VAL, "network.hidden", "forecast.effects")
    assert errors["0", "false"] > 5 * errors["4"].max()
    assert errors["0", "true"] < 1.25 * errors["4"].min()


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module", params=experiment_names())
def swept(request, workbench, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    workbench("sweep", request.param, cwd=folder)
    return request.param, folder


def test_it_finds_what_the_docs_say(swept):
    name, folder = swept
    with open_store(str(folder)) as store:
        globals()[name](Study(name, store))


def test_its_page_is_clean(swept, browser):
    name, folder = swept
    page = folder / "reports" / name / "index.html"
    assert page.stat().st_size < 5_000_000
    with visit(browser, page.as_uri()) as seen:
        assert seen.page.inner_text(".question").endswith("?")
        assert (seen.errors, seen.requests) == ([], [])
        assert figure_faults(seen.page) == []
