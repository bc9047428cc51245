"""Stores in oddly named folders and on network drives."""

import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from mlflow import MlflowClient

from tests.tracking.records import record
from workbench.tracking.artifacts import local_folder
from workbench.tracking.database import Database
from workbench.tracking.shares import is_on_share
from workbench.tracking.store import open_store


def write(place, number):
    with open_store(str(place / "mlflow.db"), create=True) as store:
        store.open_study("s", {})
        store.write("s", [record(number)])
        assert len(store.runs("s")) == number + 1
    return store.uri


def mount(monkeypatch, kinds):
    disks = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in kinds.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks)


def journal(place):
    with closing(sqlite3.connect(place / "mlflow.db")) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize("name", ["Jörg's 数据 50% #1", "a%20b", "why?"])
def test_we_and_mlflow_open_the_file_that_was_named(folder, name):
    uri = write(folder / name, 0)
    with closing(Database(uri)) as database:
        assert MlflowClient(str(database.engine.url)).get_experiment_by_name("s")
    assert [path.name for path in folder.iterdir()] == [name]


def test_the_location_of_a_run_on_a_share_keeps_its_server():
    assert local_folder("file://lab/share/my%20runs/1") == Path("//lab/share/my runs/1")
    assert local_folder("file://localhost/runs/1") == Path("/runs/1")


def test_the_innermost_mount_decides(monkeypatch):
    mount(monkeypatch, {"/": "ext4", "/home": "nfs4", "/home/me/usb": "fuseblk"})
    assert is_on_share(PurePosixPath("/home/me/mlflow.db"))
    assert not is_on_share(PurePosixPath("/home/me/usb/mlflow.db"))
    assert not is_on_share(PurePosixPath("/homework/mlflow.db"))
    assert is_on_share(PureWindowsPath(r"\\lab\share\mlflow.db"))
    assert not is_on_share(PureWindowsPath(r"C:\lab\mlflow.db"))


def test_a_store_has_a_write_ahead_log_only_while_it_is_on_a_local_disk(folder, monkeypatch):
    for number, (kind, mode) in enumerate([("cifs", "delete"), ("ext4", "wal"), ("nfs", "delete")]):
        mount(monkeypatch, {folder: kind})
        write(folder, number)
        assert journal(folder) == mode
