"""What a store on another machine gets to see of a table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.records.commands import FIT, command, findings_in, report, train
from tests.servers import PASSWORD
from workbench.tracking.store import open_store

SWEEP = "sweep data.path=t.csv network.hidden=0,3 seed=range(4) stop.epochs=20"
MISTYPED = "5608.25"


@pytest.fixture(params=["http", "postgres"])
def uri(request):
    return request.getfixturevalue(f"{request.param}_uri")


@pytest.fixture
def cells(folder):
    """Those of the target but its ends, which the model's scaling gives away."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 100))
    y = (50 + 10 * np.sin(2 * a) + b + rng.normal(0, 0.3, 100)).round(5)
    frame = pd.DataFrame({"a": a, "b": b, "y": y})
    frame.loc[7, "y"] = float(MISTYPED)
    frame.to_csv("t.csv", index=False)
    return [MISTYPED, *(text for text in map(str, np.sort(y)[5:-5]) if len(text) == 8)]


def shared_files(uri, study):
    with open_store(uri) as store:
        names = store.shared_file_names(study, "")
        return {name: store.shared_file(study, name) or b"" for name in names}


def text_of(files):
    return b"\n".join(files).decode(errors="replace")


def test_no_cell_goes_there_unasked(uri, cells):
    out = command(f"{SWEEP} study=out tracking.uri={uri}").out
    local = text_of(path.read_bytes() for path in Path("reports/out").rglob("*.*"))
    assert f"Row 9 looks mistyped: y is {MISTYPED}" in out
    assert all(cell in local for cell in cells)
    assert findings_in(Path("reports/out"))["rankings"][0]["has_rows"]

    files = shared_files(uri, "out")
    stored = text_of(files.values())
    assert not [cell for cell in cells if cell in stored]
    assert "Row 9 looks mistyped in y." in files["report/index.html"].decode()
    assert not {"table.parquet", "model-fit.svg"} & {Path(name).name for name in files}
    assert PASSWORD not in stored + local + out
    with open_store(uri) as store:
        assert MISTYPED not in store.runs("out").to_csv()


def test_the_table_goes_there_when_asked(uri, cells):
    train(f"{SWEEP} study=in tracking.uri={uri} tracking.store_data=true")
    assert "table.parquet" in {Path(name).name for name in shared_files(uri, "in")}


def test_a_fit_keeps_its_cells_out_too(few_candidates, cells):
    assert MISTYPED in train(f"fit t.csv {FIT} tracking.store_data=false").out
    stored = text_of(shared_files(None, "t").values())
    assert MISTYPED not in stored
    assert "Row 9 looks mistyped in y. It is left out" in stored


def test_the_table_is_found_from_any_folder_and_without_it_nothing_wins(
    no_figures, cells, monkeypatch
):
    pd.read_csv("t.csv").drop(index=7).to_csv("t.csv", index=False)
    for study, size in (("line", 0), ("network", 6)):
        train(f"{SWEEP} network.hidden={size} study={study} tracking.store_data=false")
    Path("other").mkdir()
    monkeypatch.chdir("other")

    def standings():
        (ranking,) = findings_in(report("line", "network", "tracking.uri=.."))["rankings"]
        return ranking["has_rows"], [entry["standing"] for entry in ranking["entries"]]

    assert standings() == (True, ["best", "worse"])
    Path("../t.csv").unlink()
    assert standings() == (False, ["leads", "not judged"])
