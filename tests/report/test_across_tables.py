"""A sweep over several tables, from the command to the page and the UI."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench
from tests.records.commands import client, command, findings_in
from tests.studies import write_table
from workbench.report import build
from workbench.run import names

METHODS = "network.hidden=0,3 stop.epochs=15 seed=range(3)"


@pytest.fixture(autouse=True)
def brief_reports(folder, monkeypatch):
    """Without each table's own figures, which are most of the cost."""
    monkeypatch.setattr(build, "comparison_sections", lambda *_: [])
    monkeypatch.setattr(build, "model_sections", lambda *_: [])


def files(count):
    for number in range(count):
        write_table(f"t{number}.csv", rows=60, seed=number)
    return "data.path=" + ",".join(f"t{number}.csv" for number in range(count))


def test_one_verdict_in_the_terminal_the_findings_the_page_and_the_ui():
    tables = files(6)
    slip = pd.read_csv("t2.csv")
    slip.loc[7, "y"] *= 1000
    slip.to_csv("t2.csv", index=False)
    out = command(f"sweep {tables} {METHODS} trainer=lm,gd study=all data.target=y").out
    found = findings_in(Path("reports/all"))
    across = found["across_tables"]
    assert (found["chosen"], list(found["chosen_by_table"])) == (None, across["tables"])
    assert [note["text"][:7] for note in found["cautions"]] == ["t2.csv:"]

    errors = [[e["estimate"]["value"] for e in r["entries"]] for r in found["rankings"]]
    ratios = np.sort([method["ratios"] for method in across["methods"]], axis=0).T
    np.testing.assert_allclose(ratios, errors / np.min(errors, axis=1, keepdims=True))
    labels = [method["label"] for method in across["methods"]]
    assert labels[0] == "3 hidden nodes, lm"
    answer = out.partition("\n")[0]
    assert "across 6 tables" in answer and labels[0] in answer

    page = Path("reports/all/index.html").read_text(encoding="utf-8")
    assert answer in page
    assert 'id="figure-critical-difference"' in page and 'id="figure-performance-profiles"' in page
    assert pd.read_csv("reports/all/tables/across-tables.csv")["Method"].tolist() == labels

    experiment = client().get_experiment_by_name("all")
    assert answer in experiment.tags["mlflow.note.content"]
    rows = client().search_runs([experiment.experiment_id], f"tags.`{names.RANKING}` = '1'")
    rows.sort(key=lambda row: row.data.metrics["rank"])
    assert [row.info.run_name for row in rows] == labels
    marked = client().search_runs([experiment.experiment_id], "params.chosen = '★'")
    assert len(marked) == 6


def test_tables_with_a_study_each_keep_their_models_and_get_one_verdict():
    out = command(f"sweep {files(2)} {METHODS}").out
    assert out.startswith("No clear winner across 2 tables") and out.count("Report: ") == 1
    joint = findings_in(Path("reports/t0+t1"))
    assert joint["chosen"] is None
    for name in ("t0", "t1"):
        own = findings_in(Path("reports", name))["chosen"]
        assert joint["chosen_by_table"][name]["run_id"] == own["run_id"]
        assert workbench.load(name, quiet=True).target_names == ("y",)
