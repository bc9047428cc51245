"""`make test-windows`: the installed command, typed into cmd.exe under Wine.

The file's name keeps it out of `make test`.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from tests.test_docs import blocks
from tests.windows.wine import ROOT, Wine, windows_path

TWO_WORKERS = " workers=2"


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    with closing(Wine(tmp_path_factory.mktemp("wine"))) as wine:
        wine.set_up()
        yield wine


@pytest.fixture(scope="module")
def tutorial(wine, tmp_path_factory):
    """The folder in which its commands have run, and what each printed."""
    folder = tmp_path_factory.mktemp("tutorial") / "Jörg's 数据 50%"
    shutil.copytree(ROOT / "docs", folder / "docs")
    text = "".join(blocks(ROOT / "docs/tutorial.md", "console"))
    printed = {}
    for line in re.findall(r"^\$ (.*)", text, re.MULTILINE):
        command = line.split()[1]
        printed[command] = wine.cmd(line + TWO_WORKERS * (command in ("sweep", "fit")), folder)
    return folder, printed


def findings(folder, study):
    return json.loads((folder / "reports" / study / "findings.json").read_bytes())


def test_the_sweep_and_the_fit_end_in_reports_and_leave_nothing_behind(wine, tutorial):
    folder, printed = tutorial
    assert "160 trained." in printed["sweep"]
    for study in ("sizes", "best"):
        assert (folder / "reports" / study / "index.html").stat().st_size
        assert findings(folder, study)["estimates"][0]["target"] == "Removal (%)"
    assert [name for name in wine.temporary_files() if name.startswith("workbench")] == []


def test_the_export_and_linux_predict_as_windows_did(wine, tutorial, workbench):
    folder, _ = tutorial
    windows = pd.read_csv(folder / "predicted.csv", sep=";", decimal=",")
    workbench("predict", "best", "docs/treatment.csv", "-o", "linux.csv", cwd=folder)
    linux = pd.read_csv(folder / "linux.csv", sep=";", decimal=",")
    pd.testing.assert_frame_equal(windows, linux, rtol=1e-9)
    wine.cmd('python -c "import removal"', folder)


def test_the_commands_that_we_print_can_be_pasted(wine, tutorial):
    folder, printed = tutorial
    steps = re.findall(r":  (workbench .*)", printed["fit"])
    assert any('"' in step for step in steps)
    for step in steps:
        wine.cmd(step.replace("FILE", r"docs\treatment.csv"), folder)
    page = (folder / "reports/sizes/report.md").read_text(encoding="utf-8")
    (again,) = re.findall(r"^workbench sweep .*", page, re.MULTILINE)
    assert "Study sizes: 160 already stored." in wine.cmd(again, folder)


def test_a_killed_sweep_takes_its_workers_along_and_resumes(wine, folder):
    sweep = 'sweep stop.epochs=3000 stop.patience=null trainer=gd "seed=range(1000)" --no-report'
    script = windows_path(ROOT / "tests/windows/kill_sweep.py")
    wine.cmd(f'python "{script}" {sweep}{TWO_WORKERS}', folder)
    said = wine.cmd(f"workbench {sweep}{TWO_WORKERS}", folder)
    trained, kept = map(int, re.search(r"(\d+) trained, (\d+) already stored\.", said).groups())
    assert trained + kept == 1000


def test_a_store_on_a_network_drive(wine, folder):
    (folder / "drive").mkdir()
    wine.share(folder / "drive", "lab", "results")
    store = r'"tracking.uri=\\lab\results\my runs"'
    # Wine resolves a server's name to a local path, where Windows keeps it.
    (folder / "start.py").write_text(
        "import pathlib, sys\n"
        "from workbench.cli.main import main\n"
        "pathlib.Path.resolve = pathlib.Path.absolute\n"
        "sys.exit(main())\n"
    )
    sweep = f'python start.py sweep "seed=range(2)" stop.epochs=5 workers=1 --no-report {store}'
    wine.cmd(sweep, folder)
    assert "Study triangle: 2 already stored." in wine.cmd(sweep, folder)
    wine.cmd(f"python start.py export triangle -o model.json {store}", folder)
    with closing(sqlite3.connect(folder / "drive/my runs/mlflow.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchall() == [("delete",)]
        (location,) = connection.execute("SELECT artifact_uri FROM runs").fetchone()
    assert location.startswith("file://lab/results/my%20runs/")
