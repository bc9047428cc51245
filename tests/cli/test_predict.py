import csv
import io
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.model.examples import FORMULA, MODELS, VERSION_1, new_columns, version_1_value

ROWS = "id,Water,age,dose\n007,tap,1,2.50\n=1+1,well,9,40\n"
RIGHT = [version_1_value(2.5, 1, 0), version_1_value(40, 9, 0.25)]


@pytest.fixture
def rows(folder):
    (folder / "rows.csv").write_text(ROWS)
    return folder / "rows.csv"


def predictions(text):
    return pd.read_csv(io.StringIO(text))["predicted_removal"]


def test_rows_come_back_as_written_with_predictions_and_warnings(workbench, rows):
    done = workbench("predict", VERSION_1, rows)
    header, first, second = csv.reader(io.StringIO(done.stdout))
    assert header[:5] == ["id", "Water", "age", "dose", "predicted_removal"]
    assert (first[:4], first[-1]) == (["007", "tap", "1", "2.50"], "")
    assert second[0] == "'=1+1"
    assert second[-1] == "outside the training range: dose; unseen category: water"
    assert_allclose(predictions(done.stdout), RIGHT)
    assert "Predicted 2 rows; 1 flagged" in done.stderr
    assert list(rows.parent.iterdir()) == [rows]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("new/结果.CSV", pd.read_csv),
        ("out.tsv", pd.read_table),
        ("out.xlsx", partial(pd.read_excel, engine="openpyxl")),
        ("out.parquet", pd.read_parquet),
    ],
)
def test_the_ending_decides_the_output(workbench, rows, name, read):
    assert workbench("predict", "-o", name, VERSION_1, rows).stdout == ""
    assert_allclose(read(name)["predicted_removal"], RIGHT)


def test_reading_settings(workbench, folder):
    with pd.ExcelWriter("rows.xlsx") as book:
        pd.DataFrame({"note": ["nothing"]}).to_excel(book, sheet_name="first")
        table = pd.DataFrame({"dose": [-999], "age": [1], "water": ["tap"]})
        table.to_excel(book, sheet_name="新", index=False)
    done = workbench("predict", VERSION_1, "data.sheet='新'", "rows.xlsx", "data.missing=[-999,x]")
    assert_allclose(predictions(done.stdout), version_1_value(2, 1, 0))
    assert "missing input: dose" in done.stdout


def test_settings_for_text(workbench, folder):
    (folder / "rows.txt").write_text("dose|age|water\n2,500|1|tap\n", encoding="utf-16-le")
    settings = "data.header=1 data.separator=| data.decimal=comma data.encoding=utf-16-le"
    done = workbench("predict", VERSION_1, "data.path=rows.txt", *settings.split())
    assert_allclose(predictions(done.stdout), RIGHT[0])


def test_the_slip_in_the_ozone_example_is_flagged(workbench, folder):
    workbench("run", "data=ozone", "network.hidden=3")
    (folder / "new.csv").write_text("2.51,0.091\n3.21,0.65\n")
    lines = workbench("predict", "ozone", "new.csv").stdout.splitlines()
    assert [line.split(",")[-1] for line in lines[1:]] == ["", "outside the training range: uv254"]


def test_a_run_knows_an_unfamiliar_combination_and_so_does_its_export(workbench, folder):
    rows = "".join(f"{k * 17 % 40}.5,{k * 17 % 40 + k % 3},{k % 5}\n" for k in range(40))
    (folder / "line.csv").write_text(f"a,b,y\n{rows}")
    (folder / "new.csv").write_text("a,b\n20,21\n10,30\n")
    workbench("run", "data.path=line.csv", "network.hidden=0")
    workbench("export", "line", "-o", "line.json")
    for model in ("line", "line.json"):
        warnings = pd.read_csv(io.StringIO(workbench("predict", model, "new.csv").stdout))[
            "warning"
        ]
        assert warnings.fillna("").tolist() == ["", "unfamiliar combination: a, b"]


def test_errors_are_given_where_the_target_is_filled_in(workbench, folder):
    cells = [
        f"{RIGHT[0] + 3.5:.9f}".replace(".", ","),
        f"{RIGHT[0] - 0.5:.9f}".replace(".", ","),
        "-999",
    ]
    text = "".join(f"2,5;1;tap;{cell}\n" for cell in cells)
    (folder / "rows.csv").write_text(f"dose;age;water;Removal\n{text}")
    said = workbench("predict", VERSION_1, "rows.csv", "data.missing=-999").stderr
    assert "On the 2 rows with removal filled in: RMSE 2.50, " in said
    assert "the 90% interval holds 50% of them" in said


@pytest.mark.parametrize(("cell", "complaint"), [("", False), ("high", True)])
def test_an_empty_or_unreadable_target_does_not_stop_predict(workbench, folder, cell, complaint):
    (folder / "rows.csv").write_text(f"dose,age,water,removal\n2.5,1,tap,{cell}\n")
    done = workbench("predict", VERSION_1, "rows.csv")
    assert_allclose(predictions(done.stdout), RIGHT[0])
    assert ("No errors can be given" in done.stderr, "RMSE" in done.stderr) == (complaint, False)


def test_accuracy_counts_an_unknown_class_as_wrong(workbench, folder):
    model, frame = MODELS["softmax"](), pd.DataFrame(new_columns())
    model.save("model.json")
    frame["day"] = pd.to_datetime(frame["day"], unit="D")
    frame["kind"] = ["other"] * 5 + model.predict(frame)["predicted_kind"].tolist()[5:]
    frame.to_parquet("rows.parquet")
    said = workbench("predict", "model.json", "rows.parquet").stderr
    assert "25 rows with kind filled in: accuracy 80%" in said
    assert "5 rows of a class that the model does not know" in said


def test_names_and_labels_stay_text(workbench, folder):
    MODELS["softmax"]().save("model.json")
    frame = pd.DataFrame(new_columns())
    frame.assign(day=pd.to_datetime(frame["day"], unit="D")).to_parquet("rows.parquet")
    text = workbench("predict", "model.json", "rows.parquet").stdout
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_a_long_table_is_written_in_order(workbench, folder):
    ages = [k % 17 for k in range(150_000)]
    pd.DataFrame({"dose": 2, "age": ages, "water": "tap"}).to_csv("rows.csv", index=False)
    right = [version_1_value(2, age, 0) for age in range(17)]
    text = workbench("predict", VERSION_1, "rows.csv").stdout
    assert_allclose(predictions(text), [right[age] for age in ages])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rows.csv", "-o", "./rows.csv"], "overwrite an input"),
        (["rows.csv", "-o", "out.xls"], ".csv, .xlsx"),
        (["rows.csv", "data.shet=2"], "Did you mean data.sheet?"),
        (["rows.csv", "data.decimal=coma"], "Did you mean comma?"),
        (["rows.csv", "data.header=yes"], "row number"),
        (["rows.csv", "out.csv"], "one FILE"),
        (["absent.csv", "-o", "out.csv"], "absent.csv"),
    ],
)
def test_bad_input_changes_nothing(workbench, rows, arguments, message):
    done = workbench("predict", VERSION_1, *arguments, status=2)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert (list(rows.parent.iterdir()), rows.read_text()) == ([rows], ROWS)


def test_a_truncated_model(workbench, rows):
    (rows.parent / "cut.json").write_bytes(VERSION_1.read_bytes()[:300])
    assert "cut.json is cut short" in workbench("predict", "cut.json", rows, status=2).stderr


def test_a_model_file_needs_no_heavy_library(rows):
    code = (
        "import sys; from workbench.cli.predict import main; "
        "main(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, VERSION_1, rows, "-o", "out.csv"]
    loaded = subprocess.check_output(command, text=True).split()
    assert "workbench.model.predict" in loaded
    assert not {"mlflow", "hydra", "omegaconf", "numba", "sklearn", "matplotlib"} & set(loaded)
