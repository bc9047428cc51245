import io

import pandas as pd
import pytest
from rich.cells import cell_len

from tests.tracking.records import failed, record
from workbench.run import names
from workbench.tracking.store import open_store

STUDY = "[red]臭氧"


def configured(run, settings=None):
    run.params.update({"network.hidden": "4", "trainer": "lm", "data": "t", "data.target": '["y"]'})
    run.params.update(settings or {})
    run.tags.update({names.CONFIGURATION: repr(settings), names.DATA_DIGEST: "d"})
    if run.results:
        run.results.update({names.INPUTS: 7, names.OUTPUTS: 1})
    return run


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with open_store(str(tmp_path_factory.mktemp("runs")), create=True) as store:
        store.open_study("older", {})
        goals = [{"stop.goal": goal, "network.activation": "logsig"} for goal in ("0.1", "0.01")]
        store.write("older", [configured(record(n), goals[n]) for n in range(2)])
        store.open_study(STUDY, {})
        small = record(2, start_ms=2_000_000_000_000)
        small.results["final/test_mse"] = 0.0009
        odd = configured(record(11), {"split.group": "=臭氧 [bold]\x1b[2J"})
        store.write(STUDY, [*map(configured, [record(10), small, failed(4)]), odd])
    return f"tracking.uri={store.uri}"


def test_studies_are_listed_newest_first(workbench, address):
    lines = workbench("runs", address).stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["study", "runs"], [STUDY, "4"], ["older", "2"]]


def test_runs_stand_by_configuration_and_seed(workbench, address):
    text = workbench("runs", STUDY, address).stdout
    header, *rows = text.splitlines()
    assert header.split()[:5] == ["run", "id", "config", "seed", "stopped"]
    assert [row.split()[1:5] for row in rows[:3]] == [
        ["7-4-1", "lm", "2", "epochs"],
        ["7-4-1", "lm", "4", "failed"],
        ["7-4-1", "lm", "10", "epochs"],
    ]
    assert rows[0].endswith("0.000900")
    assert "=臭氧 [bold]" in rows[3]
    assert "\x1b" not in text
    assert {cell_len(row) for row in rows} == {cell_len(header)}


def test_settings_that_every_run_shares_are_left_out(workbench, address):
    _, first, second = workbench("runs", "older", address).stdout.splitlines()
    assert "  7-4-1 lm, goal 0.1  " in first
    assert "  7-4-1 lm, goal 0.01  " in second


def test_csv_has_every_column_and_digit_and_no_formula(workbench, address):
    text = workbench("runs", "--csv", STUDY, address).stdout
    table = pd.read_csv(io.BytesIO(text.encode()), engine="pyarrow").set_index("seed")
    expected = record(10)
    assert table.loc[10, list(expected.results)].to_dict() == expected.results
    assert {*expected.params, *expected.tags} - {"seed"} <= set(table)
    assert table.loc[11, "split.group"].startswith("'=")


def test_a_missing_study_or_store_gets_one_line(workbench, address, folder):
    assert "Did you mean older?" in workbench("runs", "oldr", address, status=2).stderr
    assert "There is no store" in workbench("runs", status=2).stderr
    assert not list(folder.iterdir())
