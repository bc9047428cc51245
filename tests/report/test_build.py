"""Whole reports of real sweeps."""

import contextlib
import re
from pathlib import Path

import pandas as pd
import pytest

import workbench as api
from tests.browser import chromium, visit
from tests.report.pages import figure_faults
from workbench.run.execute import Worker

TINY = ("data=triangle", "stop.epochs=20")
GDM = (*TINY, "network.hidden=3", "trainer=gdm")
RATES = "trainer.learning_rate=" + ",".join(f"{0.001 * 1.7**k:.3g}" for k in range(20))
MOMENTA = "trainer.momentum=" + ",".join(f"0.{k}" for k in range(10))
CASES = {
    "one": (TINY, "ends with a validation MSE", {"gaps"}),
    "diverged": (
        (*GDM, "stop.epochs=500", "split=none", "trainer.learning_rate=50,90", "seed=range(3)"),
        "Of 6 runs, 6 diverged",
        {"curves-train-epoch"},
    ),
    "many": ((*GDM, RATES, MOMENTA, "seed=range(3)"), "No clear winner", {"heat-map", "ranking"}),
    "sizes": (
        (*TINY, "network.hidden=0,1,3,10,4-4", "seed=range(5)"),
        "second hidden layer",
        {"width", "depth", "restarts", "gaps", "curves-val-epoch", "curves-val-seconds"},
    ),
    "goals": (
        (*TINY, "split=none", "network.hidden=1,10", "stop.goal=1e-3,1e-12", "seed=range(8)"),
        "Goal 0.001: “1-10-1 lm” wins.",
        {"goal", "ranking", "ranking-2", "curves-train-seconds"},
    ),
    "inputs": (
        ("data=surface", "data.inputs=[x1,x2],[x1],[x2]", "stop.epochs=20", "seed=range(8)"),
        "Leaving out one input clearly hurts for x",
        {"inputs-left-out"},
    ),
    "untrained": (
        ("data=diabetes", "trainer=gd", "stop.epochs=1", "seed=range(8)"),
        "loses to plain linear regression: its validation MSE is",
        {"ranking"},
    ),
    "targets": (
        ("data=diabetes", "data.target=[bmi,progression]", "network.hidden=2"),
        "in units of each one’s training variance",
        {"gaps"},
    ),
    "setting": (
        (*GDM, "trainer.momentum=0,0.5,0.9", "tracking.store_data=false", "seed=range(3)"),
        ", momentum 0.",
        {"setting"},
    ),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "work"
    folder.mkdir()
    with contextlib.chdir(folder):
        yield folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def report(name, *overrides):
    attrs = api.sweep(*overrides, study=name, report=True, quiet=True, workers=1).attrs
    return "\n".join(attrs["verdict"]), attrs["report"].resolve()


@pytest.mark.parametrize("name", CASES)
def test_the_report_suits_what_was_swept_and_stays_readable(home, browser, name):
    overrides, phrase, figures = CASES[name]
    verdict, page = report(name, *overrides)
    assert phrase in verdict
    assert not re.search(r"\b(nan|inf|None)\b|–", verdict)
    assert figures <= {path.stem for path in page.parent.glob("figures/*.svg")}
    assert page.stat().st_size < 5e6
    with visit(browser, page.as_uri()) as seen:
        assert (seen.errors, seen.requests) == ([], [])
        assert figure_faults(seen.page) == []


def test_every_configuration_is_in_the_ranking_however_many(home):
    _, page = report("wide", *GDM, RATES, f"{MOMENTA},0.95")
    ranking = pd.read_csv(page.parent / "tables/ranking.csv")
    assert ranking["Rank"].tolist() == list(range(1, 221))
    assert ranking["Validation MSE"].is_monotonic_increasing


def test_a_study_name_cannot_leave_the_reports_folder(home):
    _, page = report("../../x", *TINY)
    assert page.parent.parent == home / "reports"
    assert list(home.parent.iterdir()) == [home]


def test_a_rebuilt_report_drops_its_own_stale_files_only(home):
    _, page = report("grown", *TINY, "split=none", "stop.goal=0.1")
    mine, stale = page.parent / "figures/mine.svg", page.parent / "tables/goal.csv"
    mine.write_text("<svg/>")
    assert stale.exists()
    report("grown", *TINY, "tracking.uri=elsewhere")
    assert mine.exists()
    assert not stale.exists()


def test_the_command_compares_studies_and_says_how_to_reproduce_them(home, workbench):
    report("small", *TINY, "network.hidden=1", "seed=range(8)")
    report("large", *TINY, "network.hidden=10", "seed=range(8)")
    *verdict, last = workbench("report", "small", "large").stdout.splitlines()
    assert verdict[0].startswith("“1-10-1 lm” wins")
    assert "“1-10-1 lm” in “large” (rank 1" in "".join(verdict)
    folder = Path(last.removeprefix("Report: ")).parent
    assert pd.read_csv(folder / "tables/ranking.csv")["Study"].tolist() == ["large", "small"]
    text = (folder / "report.md").read_text()
    assert "network.hidden=10" in text
    assert "workbench report small large" in text
    assert api.runs("small")["workbench.data_digest"][0] in text
    assert workbench("report").stdout.endswith(f"{Path('reports/large/index.html')}\n")
    assert "Did you mean small?" in workbench("report", "smal", status=2).stderr


@pytest.mark.parametrize("sizes", [["2"], ["2", "3"]])
def test_failed_runs_are_listed_with_their_reason(home, sizes, monkeypatch):
    def run(self, job, train=Worker.run):
        if job.setup.params["network.hidden"] in sizes:
            raise MemoryError("no memory")
        return train(self, job)

    monkeypatch.setattr(Worker, "run", run)
    with pytest.warns(UserWarning, match="runs failed"):
        verdict, page = report(f"failing{len(sizes)}", *TINY, "network.hidden=2,3", "seed=range(3)")
    assert f"Of 6 runs, {3 * len(sizes)} failed" in verdict
    failures = pd.read_csv(page.parent / "tables/failures.csv")
    assert failures[["Reason", "Runs"]].to_numpy().tolist() == [
        ["MemoryError: no memory", 3]
    ] * len(sizes)


def test_a_rare_class_is_named(home):
    frame = pd.DataFrame({"x": [k % 13 / 7 for k in range(80)], "y": ["a", "b"] * 39 + ["odd"] * 2})
    runs = api.sweep(study="rare", data=frame, report=True, quiet=True, workers=1)
    assert (
        "Too rare to be learnt and tested reliably: class “odd” (2 rows)." in runs.attrs["verdict"]
    )
