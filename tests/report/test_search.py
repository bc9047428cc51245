"""Searches by samples and by Optuna, from the command to the report."""

from pathlib import Path

import pytest
import yaml

import workbench
from tests.records.commands import command, findings_in, train
from workbench.errors import InputError
from workbench.report import build
from workbench.report.study import sections

RATE = "trainer.learning_rate=tag(log,interval(1e-5,0.1))"
SEARCH = f"data=triangle trainer=gd stop.epochs=30 network.hidden=3 {RATE}"
OPTUNA = "hydra/sweeper=optuna hydra.sweeper.sampler.seed=0 hydra.sweeper.n_trials=3"


@pytest.fixture(autouse=True)
def brief_reports(folder, monkeypatch):
    monkeypatch.setattr(build, "model_sections", lambda *_: [])
    monkeypatch.setattr(sections, "curve_charts", lambda *_: [])


def test_a_search_is_extended_and_reports_which_settings_matter():
    idle = {"stop.min_grad": "tag(log, interval(1e-12, 1e-10))"}
    assert len(workbench.sweep(*SEARCH.split(), idle, samples=6, workers=1, quiet=True)) == 6
    out, err = command(f"sweep {SEARCH} stop.min_grad=tag(log,interval(1e-12,1e-10)) samples=16")
    assert "10 trained, 6 already stored" in err
    assert "stop.min_grad is not shown to matter" in out
    assert "try a higher trainer.learning_rate" in out
    rate, _ = findings_in(Path("reports/triangle"))["rankings"][0]["settings"]
    assert (rate["key"], rate["matters"]) == ("trainer.learning_rate", True)
    figure = Path("reports/triangle/figures/search.svg").read_text(encoding="utf-8")
    assert ">trainer.learning_rate<" in figure and ">stop.min_grad<" in figure


def test_optuna_minimises_the_error_that_ranks():
    out, err = command(f"sweep {SEARCH} {OPTUNA} network.hidden=interval(2,9)")
    assert "Study triangle: 3 trained." in err
    optunas = yaml.safe_load(Path("optimization_results.yaml").read_text())
    entries = findings_in(Path("reports/triangle"))["rankings"][0]["entries"]
    assert len(entries) == 3
    assert optunas["best_value"] == pytest.approx(entries[0]["estimate"]["value"], rel=1e-9)
    assert [optunas["best_params"]["network.hidden"]] == entries[0]["hidden"]
    assert f"learning rate {optunas['best_params']['trainer.learning_rate']:.4g}" in out


def test_optuna_outlasts_runs_that_diverge():
    wild = "trainer.learning_rate=0.01,1e6 stop.restore=last split=none stop.epochs=200"
    said = train(f"sweep {SEARCH} {OPTUNA} {wild} hydra.sweeper.n_trials=4").err
    assert "1 of them diverged" in said
    optunas = yaml.safe_load(Path("optimization_results.yaml").read_text())
    assert optunas["best_params"] == {"trainer.learning_rate": 0.01}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("seed=range(5)", "luckiest seed"),
        ("samples=5", "n_trials in place of samples"),
        ("trainer.learning_rate=tag(log,interval(0,1))", "must start above 0"),
        ("trainer.learning_rate=interval(-2,-1)", "learning_rate needs a value"),
        ("--dry-run", "a dry run"),
        ("hydra/sweeper=nevergrad", "not installed"),
    ],
)
def test_what_optuna_cannot_do_is_refused_before_anything_trains(words, message):
    with pytest.raises(InputError, match=message):
        train(f"sweep {SEARCH} {OPTUNA} {words}")
    assert not Path("mlflow.db").exists()
