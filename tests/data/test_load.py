import numpy as np
import pandas as pd
import pytest
import scipy.io

from tests.data.reading.samples import NAMES, ROWS, as_lists, lines, write, write_workbook
from workbench.data import load
from workbench.data.load import load_datasets, read_rows, rows_from_frame
from workbench.data.spec import DataSpec
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
WANTED = {"temp": "number", "colour": "word"}


def rows_of(text, wanted=WANTED, **settings):
    return read_rows(DataSpec(path=write(text), **settings), wanted)


def test_choices_of_columns_share_one_reading(monkeypatch):
    reads, read_file = [], load.read_file
    monkeypatch.setattr(load, "read_file", lambda spec: reads.append(spec) or read_file(spec))
    path = write(lines(rows=[NAMES, *ROWS]))
    choices = [{}, {"inputs": ("temp",)}, {"ignore": ("temp",)}, {"target": ("colour",)}]
    datasets = load_datasets(DataSpec(name="triangle", path=path, **choice) for choice in choices)
    assert len(reads) == 1
    assert len(datasets) == 4
    assert len({id(dataset.table) for dataset in datasets.values()}) == 1


def test_rows_are_matched_by_name_and_echoed_as_written():
    rows = rows_of("Title\nid,COLOUR ,y,Temp\n007,4.0,,1.50\n008,red,,?\n")
    assert as_lists(rows.columns) == {"temp": [1.5, None], "colour": ["4", "red"]}
    assert rows.frame.fillna("").to_numpy().tolist() == [
        ["007", "4.0", "", "1.50"],
        ["008", "red", "", "?"],
    ]
    assert rows.row_numbers.tolist() == [3, 4]


@pytest.mark.parametrize(
    "text", ["temp,colour\n1.5,red", "colour;temp\nred;1,5\n", "1.5,red\n", "1.5 red"]
)
def test_one_row(text):
    assert as_lists(rows_of(text).columns) == {"temp": [1.5], "colour": ["red"]}


@pytest.mark.parametrize("text", ["inlet x\n10\n2.5\n", "10\n2.5", "inlet x\n10\n\n2.5\n"])
def test_one_column(text):
    assert as_lists(rows_of(text, {"inlet x": "number"}).columns) == {"inlet x": [10, 2.5]}


def test_no_row_to_predict_is_lost():
    rows = rows_of("temp,colour,y\n,red,\n1,,\n2,blue,\n3,,\n,green,\n")
    assert as_lists(rows.columns) == {
        "temp": [None, 1, 2, 3, None],
        "colour": ["red", None, "blue", None, "green"],
    }


def test_names_that_are_numbers():
    wanted = dict.fromkeys(["400", "402"], "number")
    assert as_lists(rows_of("402,400\n1,2\n", wanted).columns) == {"400": [2], "402": [1]}


def test_files_without_names():
    wanted = {"column2": "number", "column3": "number"}
    expected = {"column2": [2], "column3": [3]}
    assert as_lists(rows_of("9,2,3\n", wanted).columns) == expected
    assert as_lists(rows_of("?,2,3\n", wanted).columns) == expected
    assert as_lists(rows_of(",2,3,9\n", wanted).columns) == expected
    assert as_lists(rows_of(",1.5,red\n").columns) == {"temp": [1.5], "colour": ["red"]}
    assert as_lists(rows_of("2,3\n", wanted).columns) == expected
    with pytest.raises(InputError, match="3 columns without names, and the model takes 2"):
        rows_of("1.5,red,7\n")


def test_a_workbook_and_a_mat_file():
    path = write_workbook({"About": [["Notes"]], "New": [["colour", "temp"], [4, 1.5]]})
    rows = read_rows(DataSpec(path=path), WANTED)
    assert as_lists(rows.columns) == {"temp": [1.5], "colour": ["4"]}
    scipy.io.savemat("new.mat", {"new": np.arange(6.0).reshape(3, 2)})
    rows = read_rows(DataSpec(path="new.mat"), dict.fromkeys(["p1", "p2", "p3"], "number"))
    assert as_lists(rows.columns) == {"p1": [0, 1], "p2": [2, 3], "p3": [4, 5]}


@pytest.mark.parametrize(
    ("text", "wanted", "message"),
    [
        ("tmep,colour\n1,red\n", WANTED, "no column named temp.*Did you mean tmep"),
        ("temp,colour\n", WANTED, "no rows of data"),
        ("temp,colour\nwarm,red\n", WANTED, 'row 2, column temp: "warm" is not a number'),
        ("temp,colour\nwarm,red\n1,blue\n", WANTED, 'row 2, column temp: "warm"'),
        ("temp,colour\n1,red\nwarm,blue\n", WANTED, 'row 3, column temp: "warm"'),
        ("temp,colour\ninf,red\n", WANTED, "infinite"),
        ("x\n1\nabc\n", {"x": "number"}, 'row 3, column x: "abc"'),
        ("x\nabc\n1\n", {"x": "number"}, 'row 2, column x: "abc"'),
        ("x\n1,5\n2,5\n", {"x": "number"}, "more cells"),
        ("day\n12\n", {"day": "date"}, '"12" is not a date'),
    ],
)
def test_messages(text, wanted, message):
    with pytest.raises(InputError, match=message):
        rows_of(text, wanted)


def test_rows_from_a_frame():
    frame = pd.DataFrame(
        {"colour": [4.0, None], "temp": ["1.5", "2"], "day": pd.to_datetime(["1970-01-03", None])}
    )
    rows = rows_from_frame(frame, WANTED | {"day": "date"})
    assert rows.frame is frame
    assert as_lists(rows.columns) == {"temp": [1.5, 2], "colour": ["4", None], "day": [2, None]}


@pytest.mark.parametrize("last", ["max", "Mean", "Min."])
def test_a_case_named_like_a_statistic_is_predicted(last):
    path = write(f"case,a,b\nlow,2,2\nnominal,5,5\n{last},8,8\nTotal,15,15\n")
    rows = read_rows(DataSpec(path=path), {"a": "number", "b": "number"})
    assert rows.frame["case"].tolist() == ["low", "nominal", last]
