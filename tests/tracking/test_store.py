"""What every kind of store must do: SQLite, PostgreSQL and an MLflow server."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

from tests.tracking.records import failed, identity, record
from workbench.errors import InputError, StoreError
from workbench.run import names
from workbench.tracking.store import open_store


def awkward_records():
    return [
        record(
            0, name="臭氧 '); --", params={"data.target": '["UV254去除率(%)", "a\\b"]', "x": ""}
        ),
        record(
            1,
            results={"final/train_mse": math.nan, "target/1_é/val_mse": 5e-324, "final/gap": -0.1},
            steps=np.array([0, 1, 2**33]),
            curves={"mse/train": np.array([1 / 3, 1e300, math.nan])},
        ),
        failed(2),
    ]


def stock_runs(store, study):
    client = MlflowClient(store.uri)
    experiment = client.get_experiment_by_name(study).experiment_id
    return client.search_runs([experiment], f"tags.`{names.ROLE}` = 'training'")


def stock_view(store, run_id):
    """Everything that MLflow's own client says about a run, but for its ids."""
    client = MlflowClient(store.uri)
    run = client.get_run(run_id)
    info = run.info
    return {
        "info": (info.run_name, info.status, info.start_time, info.end_time, info.user_id),
        "params": run.data.params,
        "tags": run.data.tags,
        "latest": {key: repr(value) for key, value in run.data.metrics.items()},
        "history": {
            key: sorted(
                (point.step, point.timestamp, repr(point.value))
                for point in client.get_metric_history(run_id, key)
            )
            for key in run.data.metrics
        },
        "files": {
            file.path: Path(client.download_artifacts(run_id, file.path, ".")).read_bytes()
            for file in client.list_artifacts(run_id)
        },
    }


def test_the_stock_client_reads_what_was_written(store, study):
    for written in awkward_records():
        [run_id] = store.write(study, [written]).values()
        seen = stock_view(store, run_id)
        curves = {key: curve.tolist() for key, curve in written.curves.items()}
        latest = written.results | {key: curve[-1] for key, curve in curves.items()}
        assert seen["info"][:4] == (written.name, written.status, written.start_ms, written.end_ms)
        assert seen["params"] == written.params
        assert seen["tags"].items() >= written.tags.items()
        assert seen["latest"] == {key: repr(value) for key, value in latest.items()}
        assert seen["files"] == written.artifacts
        for key, curve in curves.items():
            points = [(step, value) for step, _, value in seen["history"][key]]
            assert points == list(zip(written.steps, map(repr, curve), strict=True))


@pytest.mark.parametrize("uri", ["sqlite", "postgres"], indirect=True)
def test_the_bulk_writer_and_the_public_client_store_the_same(store, study, http_uri):
    with open_store(http_uri) as server:
        server.open_study(study, {})
        ours, theirs = store.write(study, awkward_records()), server.write(study, awkward_records())
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert stock_view(store, ours[key]) == stock_view(server, theirs[key])
        tables = [source.runs(study).drop(columns="run_id") for source in (store, server)]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_runs_is_a_flat_table_oldest_first(store, study):
    first, second = record(0), record(1, params={"only.here": "1"})
    ids = store.write(study, [failed(2), second, first])
    runs = store.runs(study)
    assert tuple(runs.columns[:4]) == names.RUN_COLUMNS[:4]
    assert runs["run_id"].tolist() == [ids[identity(number)] for number in range(3)]
    assert runs["status"].tolist() == ["FINISHED", "FINISHED", "FAILED"]
    assert runs["started"][0] == pd.Timestamp(first.start_ms, unit="ms", tz="UTC")
    assert runs["only.here"].isna().tolist() == [True, False, True]
    assert runs[names.FAILURE].isna().tolist() == [True, True, False]
    assert runs.loc[1, list(second.results)].to_dict() == second.results
    assert runs["final/val_mse"].dtype == np.float64
    assert "mse/train" not in runs
    assert set(names.setting_columns(runs)) == second.params.keys() - {names.LABEL}


def test_an_empty_study_has_an_empty_table(store, study):
    runs = store.runs(study)
    assert runs.empty
    assert {*names.RUN_COLUMNS[:4], names.ROLE} <= set(runs)
    assert store.identities(study) == store.identities("unknown") == store.write(study, []) == {}


def test_a_finished_identity_is_kept_and_a_failed_one_replaced(store, study):
    batch = [record(0), failed(1), failed(2)]
    before = store.write(study, batch)
    assert store.identities(study) == {identity(0): before[identity(0)]}
    store.write(study, batch)
    after = store.write(study, [record(0), failed(0), record(1), failed(1), failed(2)])
    assert after[identity(0)] == before[identity(0)]
    assert after[identity(1)] != before[identity(1)]
    assert store.runs(study)["status"].tolist() == ["FINISHED", "FINISHED", "FAILED"]
    assert {run.info.run_id for run in stock_runs(store, study)} == set(after.values())


def test_two_writers_leave_one_run_of_each_identity(uri, study):
    def sweep(_):
        with open_store(uri, create=True) as store:
            store.open_study(study, {})
            for start in range(0, 6, 2):
                store.write(study, [record(start), record(start + 1)])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(sweep, range(2)))
    with open_store(uri) as store:
        assert sorted(run.data.params["seed"] for run in stock_runs(store, study)) == list("012345")


def test_a_run_deleted_in_the_ui_is_done_again_and_never_counted_twice(store, study):
    [old] = store.write(study, [record(0)]).values()
    MlflowClient(store.uri).delete_run(old)
    assert store.identities(study) == {}
    assert store.find_run(old) is None
    [new] = store.write(study, [record(0)]).values()
    assert store.runs(study)["run_id"].tolist() == [new] != [old]
    MlflowClient(store.uri).restore_run(old)
    assert len(store.runs(study)) == 1


def test_other_programs_runs_and_tags_are_left_out(store, study):
    [ours] = store.write(study, [record(0)]).values()
    client = MlflowClient(store.uri)
    foreign = client.create_run(client.get_experiment_by_name(study).experiment_id).info.run_id
    client.log_param(foreign, "alpha", "1")
    client.set_terminated(foreign)
    client.set_tag(ours, "favourite", "yes")
    runs = store.runs(study)
    assert runs["run_id"].tolist() == [ours]
    assert not {"alpha", "favourite"} & set(runs)
    assert store.find_run(foreign) is None
    assert store.studies().set_index("study")["runs"][study] == 1


def test_a_deleted_study_is_explained(store, study):
    client = MlflowClient(store.uri)
    client.delete_experiment(client.get_experiment_by_name(study).experiment_id)
    for use in (store.runs, store.identities, lambda name: store.open_study(name, {})):
        with pytest.raises(StoreError, match=r"was deleted.*study=NAME"):
            use(study)


def test_an_unknown_study_or_run_is_explained(store, study):
    [run_id] = store.write(study, [record(3)]).values()
    with pytest.raises(InputError, match=f"Did you mean {study}"):
        store.runs(study[:-1])
    found_in, row = store.find_run(run_id)
    assert (found_in, row["seed"]) == (study, "3")
    assert store.find_run("0" * 32) is store.find_run("it's a study") is None
    with pytest.raises(InputError, match="needs a name"):
        store.open_study(" ", {})


def test_notes_are_merged(store, study):
    store.open_study(study, {"workbench.question": "Why?", "workbench.rank_by": "auto"})
    store.open_study(study, {"workbench.rank_by": "epochs"})
    assert store.notes(study) == {"workbench.question": "Why?", "workbench.rank_by": "epochs"}


def test_artifacts_come_in_the_order_asked(store, study):
    ids = store.write(study, [record(0), record(1), failed(2)])
    wanted = [ids[identity(1)], ids[identity(0)]]
    assert list(store.artifacts(wanted, names.MODEL_FILE)) == [b'{"number": 1}', b'{"number": 0}']
    with pytest.raises(StoreError, match=r"has no model\.json"):
        list(store.artifacts([ids[identity(2)]], names.MODEL_FILE))


def test_shared_files_are_made_once(store, study):
    name = names.table_file("abc")
    assert store.shared_file(study, name) is None
    store.add_shared_files(study, {name: lambda: b"first"})
    with open_store(store.uri) as later:
        later.add_shared_files(study, {name: lambda: pytest.fail("made again")})
        assert later.shared_file(study, name) == b"first"


def test_the_report_goes_on_the_summary_run(store, study, folder):
    (folder / "out/figures").mkdir(parents=True)
    (folder / "out/figures/a.svg").write_text("<svg/>")
    for verdict in ("Too few seeds.", "4-4 lm wins."):
        (folder / "out/index.html").write_text(verdict)
        store.save_report(study, verdict, folder / "out")
    client = MlflowClient(store.uri)
    [summary] = client.search_runs([client.get_experiment_by_name(study).experiment_id])
    assert summary.data.tags[names.ROLE] == names.SUMMARY
    assert summary.data.tags["mlflow.note.content"] == "4-4 lm wins."
    assert store.shared_file(study, "report/index.html") == b"4-4 lm wins."
    assert store.shared_file(study, "report/figures/a.svg") == b"<svg/>"


def test_passwords_are_not_stored(store, study):
    command = "workbench run tracking.uri=postgresql://me:hunter2@db/runs"
    store.open_study(study, {"workbench.question": command})
    store.write(study, [record(0, tags={names.COMMAND: command})])
    shown = command.replace("hunter2", "***")
    assert store.runs(study)[names.COMMAND][0] == store.notes(study)["workbench.question"] == shown


def test_text_that_a_database_would_reject_is_mended(store, study):
    store.write(study, [record(0, tags={names.FAILURE: "a\0b\udcffc\n" + "d" * 9000})])
    assert store.runs(study)[names.FAILURE][0] == "a?b?c\n".ljust(6000, "d")


def test_a_newer_format_is_refused(store, study):
    store.write(study, [record(0, tags={names.FORMAT: str(names.FORMAT_VERSION + 1)})])
    with pytest.raises(StoreError, match="Upgrade the workbench"):
        store.runs(study)
