"""A store that version 0.1.0 wrote, in format 1, before commands were recorded.

`format_1.tar.xz` was made with commit 88a5e72. It holds two small tables, and studies that each
had `sweep(…)` and `workbench fit plain.csv fit.effort=0.1` as their names say. `expected.json` is
what that version's `predict` and `workbench.runs` then gave. The database is kept as an SQL dump,
with the folder and the user's name replaced, and the curves of the fits' runs are cut short.
"""

import contextlib
import json
import shutil
import sqlite3
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import workbench
from tests.records.commands import FIT, SWEEP, client, command, findings_in, report, train
from workbench.analysis.study import Study
from workbench.errors import InputError
from workbench.report.build import as_concluded
from workbench.tracking.store import open_store

STUDIES = ["swept", "fitted", "sweep_then_fit", "fit_then_sweep", "dated"]


def sweep(study, words="network.hidden=1,3"):
    return train(f"sweep data.path={table_of(study)} study={study} {SWEEP} {words}")


def table_of(study):
    return "dated.csv" if study == "dated" else "plain.csv"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    with contextlib.closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.executescript((folder / "mlflow.sql").read_text("utf-8"))
    (folder / "mlflow.sql").unlink()
    return folder


@pytest.fixture
def expected(unpacked, folder):
    shutil.copytree(unpacked, folder, dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


def chosen(study):
    with open_store(None) as store:
        return as_concluded(Study(study, store))[1].chosen.run_id


def predictions(study):
    model = workbench.load(study, quiet=True)
    return model.predict(pd.read_csv(table_of(study)))["predicted_y"][:3].tolist()


def test_it_has_every_run_and_the_same_models(expected):
    for study in STUDIES:
        old = expected[study]
        assert len(workbench.runs(study)) == old["runs"]
        assert f"run {old['chosen']} " in command(f"predict {study} {table_of(study)}").err
        assert predictions(study) == pytest.approx(old["predictions"], rel=1e-12)
        assert chosen(study) == old["chosen"]


@pytest.mark.parametrize("study", ["swept", "fitted"])
def test_it_has_a_report(expected, study):
    folder = report(study)
    assert findings_in(folder)["chosen"]["run_id"] == expected[study]["chosen"]
    text = (folder / "report.md").read_text("utf-8")
    assert "As typed for an earlier version" in text
    assert study == "swept" or "expect an RMSE of 0.351" in text


def test_its_sweep_resumes_without_training(expected):
    assert "Study swept: 6 already stored." in sweep("swept").err
    assert chosen("swept") == expected["swept"]["chosen"]
    assert "3 trained, 3 already stored" in sweep("swept", "network.hidden=0,3").err
    assert "weights of epoch" in train("run data.path=plain.csv study=fitted").out
    assert chosen("fitted") == expected["fitted"]["chosen"]


def test_new_commands_work_on_top_of_it(expected, few_candidates):
    train(f"fit plain.csv {FIT} study=fit_then_sweep")
    runs = workbench.runs("fit_then_sweep").set_index("run_id")
    assert runs["workbench.role"][chosen("fit_then_sweep")] == "ensemble"
    findings = findings_in(report("fit_then_sweep", "swept", "fitted"))
    assert "earlier_fit" in [note["kind"] for note in findings["cautions"]]


def test_its_random_split_of_dated_rows_is_not_mixed_with_later_dates(expected):
    assert "6 trained" in sweep("dated").err
    findings = findings_in(report("dated"))
    assert findings["holds_for"] == "later dates"
    assert [sum(e["runs"] for e in r["entries"]) for r in findings["rankings"]] == [6, 6]
    assert findings["chosen"]["run_id"] in workbench.runs("dated")["run_id"][6:].tolist()


@pytest.mark.parametrize("study", ["swept", "fitted"])
def test_no_other_model_stands_in_for_a_deleted_one(expected, study):
    workbench.runs(study)  # which finds the folder in its new place
    client().delete_run(expected[study]["chosen"])
    with pytest.raises(InputError, match="was deleted"):
        workbench.load(study)
