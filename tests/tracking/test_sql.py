"""What a database must survive."""

import errno
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.servers import PASSWORD, free_port
from tests.tracking.records import identity, record
from workbench.errors import StoreError
from workbench.run import names
from workbench.tracking.database import sqlite_url
from workbench.tracking.store import open_store

WRITER = """
import sys
from tests.tracking.records import identity, record
from workbench.tracking.database import sqlite_url
from workbench.tracking.store import open_store

print("starting", flush=True)
with open_store(None, create=True) as store:
    store.open_study("s", {})
    done = store.identities("s")
    missing = [record(number) for number in range(int(sys.argv[1])) if identity(number) not in done]
    print("writing", flush=True)
    for start in range(0, len(missing), 10):
        store.write("s", missing[start : start + 10])
print("mlflow" in sys.modules)
"""


def start_writer(count):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-c", WRITER, str(count)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def make_study(place, count=2):
    with open_store(str(place), create=True) as store:
        store.open_study("s", {})
        store.add_shared_files("s", {"data/a": lambda: b"shared"})
        return list(store.write("s", [record(number) for number in range(count)]).values())


def fail_at_folder(patch, run, error):
    mkdir = os.mkdir

    def failing(path, *arguments):
        if run.run_id in str(path):
            raise error
        mkdir(path, *arguments)

    patch.setattr(os, "mkdir", failing)


def assert_holds_exactly(folder, count):
    path = folder / "mlflow.db"
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert query(path, "SELECT count(*) FROM metrics GROUP BY run_uuid") == [(325,)] * count
    stored = {run_id for (run_id,) in query(path, "SELECT run_uuid FROM runs")}
    assert {run.name for run in (folder / "mlruns/1").glob("[!.]*")} == stored
    with open_store(str(folder)) as store:
        done = store.identities("s")
        models = store.artifacts([done[identity(n)] for n in range(count)], names.MODEL_FILE)
        assert list(models) == [record(n).artifacts[names.MODEL_FILE] for n in range(count)]


def test_kills_leave_no_partial_run_and_no_stray_folder(folder):
    delays = random.Random(0)
    for moment in ("starting", "starting", "writing", "writing", "writing", "writing"):
        with start_writer(400) as writer:
            while writer.stdout.readline().strip() not in (moment, ""):
                pass
            time.sleep(delays.uniform(0, 0.06))
            writer.kill()
    with start_writer(400) as writer:
        imported_mlflow = writer.stdout.read().split()[-1]
    assert (writer.returncode, imported_mlflow) == (0, "False")
    assert_holds_exactly(folder, 400)


def test_processes_started_together_in_a_new_folder_share_the_work(folder):
    writers = [start_writer(100) for _ in range(3)]
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert_holds_exactly(folder, 100)
    assert {path.name for path in folder.iterdir()} <= {
        "mlruns", "mlflow.db", "mlflow.db-wal", "mlflow.db-shm"
    }  # fmt: skip


def test_an_interrupted_batch_can_be_written_again(folder, monkeypatch):
    make_study(folder, 0)
    batch = [record(0), record(1)]
    with open_store(None) as store:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            fail_at_folder(patch, batch[1], KeyboardInterrupt)
            store.write("s", batch)
        assert store.runs("s").empty
        store.write("s", batch)
    assert_holds_exactly(folder, 2)


def test_a_reader_does_not_block_the_writer(folder):
    make_study(folder)
    with closing(sqlite3.connect("mlflow.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM metrics").fetchone()
        make_study(folder, 5)
    assert_holds_exactly(folder, 5)


def test_a_full_database_is_explained_and_loses_nothing(folder):
    make_study(folder)
    with open_store(None) as store:
        with store._backend._database.transaction() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match=r"disk that holds .* is full"):
            store.write("s", [record(number) for number in range(9)])
    assert_holds_exactly(folder, 2)


def test_a_disk_too_full_for_artifacts_is_explained_and_loses_nothing(folder, monkeypatch):
    make_study(folder)
    batch = [record(2), record(3)]
    with open_store(None) as store, monkeypatch.context() as patch:
        fail_at_folder(patch, batch[1], OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        with pytest.raises(StoreError, match="is full"):
            store.write("s", batch)
    assert_holds_exactly(folder, 2)


@pytest.mark.parametrize("name", ["臭氧 数据", "50% #1", "why?", "a%20b", "it's [x]; y_"])
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_uses_its_own_files(folder, name, carry):
    old, new = folder / name, folder / f"{name} 2"
    old.mkdir()
    [first, _] = make_study(old)
    carry(old, new)
    (new / f"mlruns/1/{first}/artifacts/only-here.txt").write_text("new")
    make_study(new, 3)
    assert_holds_exactly(new, 3)
    with open_store(str(new)) as store:
        assert store.shared_file("s", "data/a") == b"shared"
    stock = MlflowClient(str(sqlite_url(new / "mlflow.db")))
    assert "only-here.txt" in [file.path for file in stock.list_artifacts(first)]
    assert stock.get_experiment("0").artifact_location == (new / "mlruns/0").as_uri()
    if carry is shutil.move:
        assert list(folder.iterdir()) == [new]
    else:
        assert_holds_exactly(old, 2)


def test_a_database_moved_without_its_files_keeps_finding_them(folder):
    run_ids = make_study(folder / "old")
    make_study(folder / "new")
    (folder / "old/mlflow.db").rename(folder / "new/other.db")
    with open_store("new/other.db") as store:
        assert len(list(store.artifacts(run_ids, names.MODEL_FILE))) == 2


def test_a_folder_that_is_gone_is_not_recreated(folder):
    make_study(folder / "old")
    (folder / "old/mlflow.db").rename("mlflow.db")
    shutil.rmtree("old")
    with pytest.raises(StoreError, match="which is gone"):
        make_study(folder, 3)
    assert not (folder / "old").exists()


def test_a_store_made_by_stock_mlflow_is_used_and_can_move(folder):
    make_study(folder / "old", 0)
    with open_store("old") as store:
        stock = MlflowClient(store.uri)
        stock.create_experiment("theirs", str(folder / "old/mlruns/2"))
        stock.create_experiment("served", "mlflow-artifacts:/3")
        [run_id] = store.write("theirs", [record(0)]).values()
        with pytest.raises(StoreError, match="server's http address"):
            store.open_study("served", {})
    shutil.copytree("old", "new")
    shutil.rmtree("old/mlruns")
    with open_store("new") as store:
        assert list(store.artifacts([run_id], names.MODEL_FILE)) == [b'{"number": 0}']


def test_one_curve_is_found_by_its_run_after_a_large_write(folder):
    [run_id, *_] = make_study(folder, 60)
    lookup = f"SELECT * FROM metrics WHERE run_uuid = '{run_id}' AND key = 'mse/val'"
    [plan] = query("mlflow.db", f"EXPLAIN QUERY PLAN {lookup} ORDER BY timestamp, step, value")[:1]
    assert "run_uuid=?" in plan[-1]


def test_a_folder_too_deep_for_postgres_is_explained(postgres_uri, study, folder, monkeypatch):
    deep = folder / ("臭氧" * 10)
    deep.mkdir()
    monkeypatch.chdir(deep)
    with pytest.raises(StoreError, match="shorter"), open_store(postgres_uri, create=True) as store:
        store.open_study(study, {})


def test_postgres_failures_are_explained_without_the_password(postgres_uri):
    closed_port = f"postgresql://tester:{PASSWORD}@127.0.0.1:{free_port()}/postgres"
    wrong_password = postgres_uri.replace(PASSWORD, PASSWORD * 2)
    for uri, cause in ((closed_port, "refused"), (wrong_password, "authentication failed")):
        with pytest.raises(StoreError, match=cause) as failure:
            open_store(uri)
        assert PASSWORD not in str(failure.value)
