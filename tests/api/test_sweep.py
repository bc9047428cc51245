import subprocess
import sys
from unittest.mock import patch

import workbench
from tests.studies import write_table
from workbench.data.prepare import prepare
from workbench.data.reading.files import read_file


def test_sweeps_a_frame_and_returns_only_this_sweeps_runs(folder):
    frame = write_table("t.csv")
    workbench.sweep(data=frame, seed=9)
    runs = workbench.sweep({"network.hidden": [2, (3, 2)]}, seed=range(3), data=frame, report=True)
    assert runs["network.hidden"].tolist() == ["2"] * 3 + ["3-2"] * 3
    assert runs.attrs["report"].exists()
    assert len(workbench.runs("table")) == 7
    assert workbench.load("table").input_names == ("a", "b")


def test_works_in_a_script_with_no_main_guard(folder):
    (folder / "script.py").write_text(
        "import workbench\nprint(len(workbench.sweep(seed=range(4), workers=2)))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "4\n", done.stderr


def test_a_table_is_read_and_prepared_once_for_all_its_runs(folder):
    write_table("t.csv")
    settings = {"data.path": "t.csv", "network.hidden": [2, 3], "trainer": ["lm", "gd"]}
    with (
        patch("workbench.data.load.read_file", wraps=read_file) as reading,
        patch("workbench.run.job.prepare", wraps=prepare) as preparing,
    ):
        assert len(workbench.sweep(settings, seed=range(3), workers=1)) == 12
    assert (reading.call_count, preparing.call_count) == (1, 1)
