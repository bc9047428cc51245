"""The Leaderboard's rows are derived from the findings, in every kind of store."""

import pytest
from mlflow import MlflowClient

from workbench.analysis.study import Study
from workbench.cli import run, sweep, ui
from workbench.run import names
from workbench.tracking.store import open_store

DESCRIPTION = "mlflow.note.content"


def train(uri, study, *settings):
    common = [f"study={study}", f"tracking.uri='{uri}'", "stop.epochs=3", "workers=1"]
    assert sweep.main([*common, *settings, "--no-report"]) == 0


def refreshed(uri, study):
    with open_store(uri) as store:
        return ui._refresh(store, study)


def rows(client, study):
    experiment = client.get_experiment_by_name(study).experiment_id
    condition = f"tags.`{names.ROLE}` = 'configuration'"
    return client.search_runs([experiment], condition, order_by=["metrics.rank"])


def test_rows_follow_the_conclusion_and_never_count_as_runs(uri, folder):
    train(uri, "board", "stop.goal=0,0.1", "split=none")
    with open_store(uri) as store:
        client, before = MlflowClient(store.uri), store.runs("board", deleted=True)
    assert rows(client, "board") == []
    experiment = client.get_experiment_by_name("board").experiment_id
    client.set_experiment_tag(experiment, DESCRIPTION, "My own words.")
    client.set_experiment_tag(experiment, "mlflow.sharedViewState.mine", "{}")

    assert [refreshed(uri, "board") for _ in range(2)] == [True, False]
    assert sorted(row.data.tags[names.RANKING] for row in rows(client, "board")) == ["1", "2"]
    client.delete_run(rows(client, "board")[0].info.run_id)
    with open_store(uri) as store:
        assert store.runs("board", deleted=True).equals(before)
        assert len(store.identities("board")) == 2
        assert store.studies().set_index("study").at["board", "runs"] == 2
    assert refreshed(uri, "board")
    assert len(rows(client, "board")) == 2

    train(uri, "board", "network.hidden=2", "split=none")
    assert refreshed(uri, "board")
    with open_store(uri) as store:
        rankings = Study("board", store).findings.rankings
    for number, ranking in enumerate(rankings, 1):
        own = [row for row in rows(client, "board") if row.data.tags[names.RANKING] == str(number)]
        assert [row.info.run_name for row in own] == [entry.label for entry in ranking.entries]
    tags = client.get_experiment(experiment).tags
    assert tags[DESCRIPTION].count("The chosen model") == 1
    assert tags[DESCRIPTION].endswith("\n\nMy own words.")
    assert "mlflow.sharedViewState.mine" in tags


def test_single_runs_get_a_leaderboard_and_an_unfinished_study_loses_its_own(
    sqlite_uri, monkeypatch
):
    for size in (2, 3):
        run.main(["study=s", f"network.hidden={size}", "stop.epochs=3"])
    assert refreshed(sqlite_uri, "s")
    client = MlflowClient(f"sqlite:///{sqlite_uri}")
    marked = [row.info.run_name for row in rows(client, "s") if "chosen" in row.data.params]
    assert (len(rows(client, "s")), marked) == (2, ["1-3-1 lm"])

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("workbench.sweeps.journal.Journal.conclude_sweep", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(sqlite_uri, "s", "data=ozone")
    assert refreshed(sqlite_uri, "s")
    assert rows(client, "s") == []
    assert "did not finish" in client.get_experiment_by_name("s").tags[DESCRIPTION]
    with open_store(sqlite_uri) as store:
        assert list(store.routes("s")) == ["Single runs"]
