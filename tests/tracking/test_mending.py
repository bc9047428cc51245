"""What every kind of store does about lost files, and about changes made in the UI."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from mlflow import MlflowClient

from tests.studies import stored_runs
from tests.tracking.records import failed, identity, record
from workbench.cli import fit, run, sweep
from workbench.errors import StoreError
from workbench.run import names
from workbench.tracking import lost
from workbench.tracking.store import open_store


@pytest.fixture
def files_of(store, folder, request):
    """A run's folder on the disk, which for a server is the server's."""
    root = request.getfixturevalue("server_folder") if store.uri.startswith("http") else folder
    return lambda run_id: next(root.glob(f"*/*/{run_id}/artifacts"))


def summaries(store, study):
    client = MlflowClient(store.uri)
    experiment = client.get_experiment_by_name(study).experiment_id
    found = client.search_runs([experiment], f"tags.`{names.ROLE}` = '{names.SUMMARY}'")
    return [summary.info.run_id for summary in found]


def cut_last_byte(path):
    path.write_bytes(path.read_bytes()[:-1])


def test_runs_that_lost_a_file_are_replaced_and_no_others(store, study, files_of):
    def batch():
        diverged = record(4, artifacts={names.HISTORY_FILE: b"0,1\n"})
        return [*(record(n, tags={names.COMMAND: "workbench sweep"}) for n in range(4)), diverged]

    before = store.write(study, batch())
    ids = [before[identity(number)] for number in range(5)]
    (files_of(ids[0]) / names.MODEL_FILE).write_bytes(b"")
    cut_last_byte(files_of(ids[1]) / names.HISTORY_FILE)
    shutil.rmtree(files_of(ids[2]))
    whole = {identity(number): ids[number] for number in (3, 4)}
    assert store.identities(study) == whole
    for run_id, name in zip(ids, (names.MODEL_FILE, names.HISTORY_FILE) * 2, strict=False):
        if run_id not in whole.values():
            with pytest.raises(StoreError, match=r"repeat the command .*: workbench sweep$"):
                next(store.artifacts([run_id], name))

    after = store.write(study, batch())
    assert dict(after.items() & before.items()) == whole
    assert store.identities(study) == after
    assert set(store.runs(study, deleted=True)["run_id"]) == set(after.values())
    assert len(list(store.artifacts(list(after.values()), names.HISTORY_FILE))) == 5
    MlflowClient(store.uri).restore_run(ids[0])
    assert set(store.runs(study)["run_id"]) == set(after.values())


def test_runs_stored_without_their_sizes_are_mended_too(store, study, files_of):
    diverged = record(2, tags={names.STOP_REASON: "diverged"})
    del diverged.artifacts[names.MODEL_FILE]
    ids = store.write(study, [record(0), record(1), diverged])
    for run_id in ids.values():
        MlflowClient(store.uri).delete_tag(run_id, lost.SIZES)
    (files_of(ids.pop(identity(0))) / names.MODEL_FILE).write_bytes(b"")
    assert store.identities(study) == ids


def test_an_emptied_shared_file_is_written_again(store, study, files_of):
    store.add_shared_files(study, {"data/a": lambda: b"table"})
    (files_of(*summaries(store, study)) / "data/a").write_bytes(b"")
    assert store.shared_file(study, "data/a") is None
    store.add_shared_files(study, {"data/a": lambda: b"table"})
    assert store.shared_file(study, "data/a") == b"table"


def test_a_deleted_summary_is_still_read_and_the_next_write_restores_it(store, study):
    store.write_shared_files(study, {"data/a": b"table"})
    [summary] = summaries(store, study)
    MlflowClient(store.uri).delete_run(summary)
    with open_store(store.uri) as later:
        assert later.shared_file(study, "data/a") == b"table"
        assert later.shared_file_names(study, "data") == ["data/a"]
    assert summaries(store, study) == []
    store.open_study(study, {})
    assert summaries(store, study) == [summary]


def test_runs_that_a_user_deleted_are_given_when_asked_for(store, study):
    client = MlflowClient(store.uri)
    first = store.write(study, [record(0), record(1), failed(2), record(3)])
    client.delete_run(first[identity(1)])
    second = store.write(study, [record(1), record(2)])
    ids = [(first | second)[identity(number)] for number in range(4)]
    client.delete_run(ids[2])
    client.delete_run(ids[3])
    runs = store.runs(study, deleted=True)
    assert runs["run_id"].tolist() == ids
    assert runs["deleted"].tolist() == [False, False, True, True]
    assert runs["final/val_mse"][3] == record(3).results["final/val_mse"]
    assert list(store.artifacts(ids[3:], names.MODEL_FILE)) == [b'{"number": 3}']
    assert store.runs(study)["run_id"].tolist() == ids[:2]


def test_two_writers_of_shared_files_lose_none_and_mix_none(uri, study):
    contents = [letter * 300_000 for letter in (b"a", b"b")]

    def write(writer):
        with open_store(uri, create=True) as store:
            store.open_study(study, {})
            for turn in range(3):
                files = {f"log/{turn}/{writer}": b"1", "same": contents[writer]}
                store.write_shared_files(study, files)
                assert store.shared_file(study, "same") in contents

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(2)))
    with open_store(uri) as store:
        expected = [f"log/{turn}/{writer}" for turn in range(3) for writer in range(2)]
        assert store.shared_file_names(study, "log") == expected
        assert store.shared_file_names(study, "none") == []
        store.write_shared_files(study, {"same": b"new"})
        assert store.shared_file(study, "same") == b"new"


def test_a_study_renamed_meanwhile_is_still_the_one_written_to(store, study):
    client = MlflowClient(store.uri)
    client.rename_experiment(client.get_experiment_by_name(study).experiment_id, f"{study} 2")
    store.open_study(study, {})
    ids = store.write(study, [record(0)])
    assert client.get_experiment_by_name(study) is None
    with open_store(store.uri) as later:
        assert later.identities(f"{study} 2") == store.identities(study) == ids


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (run, []),
        (sweep, ["seed=range(3)", "--no-report"]),
        (fit, ["ozone", "fit.effort=0.1", "--no-report"]),
    ],
)
def test_a_repeated_command_makes_its_study_whole_again(folder, command, arguments):
    def repeat():
        assert command.main([*arguments, "study=s", "workers=1"]) == 0
        runs = stored_runs("s").set_index(names.IDENTITY)["run_id"].sort_index()
        with open_store(None) as store:
            return runs, list(store.artifacts(runs, names.MODEL_FILE))

    first, models = repeat()
    cut_last_byte(folder / f"mlruns/1/{first.iloc[0]}/artifacts" / names.MODEL_FILE)
    second, _ = repeat()
    assert (second != first).tolist() == [True] + [False] * (len(first) - 1)
    files = len(list(folder.glob("mlruns/1/*/artifacts/data/*/*")))
    shutil.rmtree("mlruns")
    third, again = repeat()
    assert (third != second).all()
    assert again == models
    assert len(list(folder.glob("mlruns/1/*/artifacts/data/*/*"))) == files > 0
