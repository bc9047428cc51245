from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import xlwt

from tests.data.reading.samples import (
    CLEAN,
    NAMES,
    ROWS,
    lines,
    load,
    load_text,
    notes,
    values,
    write,
    write_workbook,
)
from workbench.data.load import dataset_from_frame
from workbench.data.spec import DataSpec
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
TABLE = [NAMES, *ROWS]


def test_every_format_of_the_same_values_has_one_digest():
    frame = pd.DataFrame(CLEAN).assign(
        temp=[0.1, 1e-300, np.nan, -123456.789, 1 / 8, 6e22],
        when=pd.date_range("2024-02-27", periods=6, freq="30h"),
        ok=[True, False] * 3,
    )[["when", "ok", *NAMES]]
    frame.to_csv("t.csv", index=False)
    frame.to_excel("t.xlsx", index=False)
    frame.to_excel("t.ods", index=False)
    frame.to_parquet("t.parquet")
    datasets = [load(f"t.{suffix}") for suffix in ("csv", "xlsx", "ods", "parquet")]
    datasets.append(dataset_from_frame(frame, DataSpec()))
    assert values(datasets[0])["when"][:2] == [19780, 19781.25]
    assert [values(dataset) for dataset in datasets] == [values(datasets[0])] * 5
    assert len({dataset.table.digest for dataset in datasets}) == 1


@pytest.mark.parametrize("index", ["temp", ["temp", "colour"]])
def test_the_index_of_a_parquet_file_comes_first(index):
    pd.DataFrame(CLEAN).set_index(index).to_parquet("t.parquet")
    dataset = load("t.parquet")
    assert (dataset.inputs, dataset.targets) == (("temp", "colour"), ("y",))


def test_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for place, row in enumerate(TABLE):
        for column, cell in enumerate(row):
            sheet.write(place, column, cell)
    book.save("old.xls")
    assert values(load("old.xls")) == CLEAN


def test_the_content_decides_the_format():
    assert values(load(write(lines("\t", TABLE), "logger.xls"))) == CLEAN
    assert values(load(write_workbook({"a": TABLE}, "book.csv"))) == CLEAN


def test_the_first_sheet_with_a_table_is_used_and_named():
    other = [["a", "b"], [1.5, 2.5], [2, 4], [4, 1]]
    path = write_workbook({"About": [["Read me"], ["Made", "by us"]], "Runs": TABLE, "More": other})
    dataset = load(path)
    assert values(dataset) == CLEAN
    assert "sheet Runs; data.sheet chooses among About, Runs, More" in notes(dataset)
    assert load(path, sheet="more").targets == load(path, sheet="3").targets == ("b",)
    with pytest.raises(InputError, match=r"no sheet named Rnus\. Did you mean Runs"):
        load(path, sheet="Rnus")


def test_an_offset_table_with_a_title_and_a_side_note():
    rows = [[], [None, "Trial 4"], *([None, *row] for row in TABLE)]
    rows[4] += [None, "check this"]
    dataset = load(write_workbook({"a": rows}))
    assert (dataset.inputs, dataset.targets) == (("temp", "colour"), ("y",))
    assert dataset.table.row_numbers[0] == 4
    assert "column5 (remarks)" in notes(dataset)


def test_merged_cells():
    rows = [["temp", "colour", "y"], [None, None, "kg/ha"], *ROWS]
    dataset = load(write_workbook({"a": rows}, merge=["A1:A2", "B1:B2", "B3:B5"]))
    assert values(dataset) == CLEAN | {"colour": ["red", "red", "red", "blue", "red", "blue"]}


def test_merged_cells_in_ods():
    frame = pd.DataFrame(CLEAN | {"colour": ["red", "red", "blue", "blue", "green", "green"]})
    # pandas merges the rows that share a level of the index.
    merged = frame.set_index(["colour", "temp"])
    with pd.ExcelWriter("t.ods") as book:
        pd.DataFrame({"note": ["none"]}).to_excel(book, sheet_name="About")
        merged.to_excel(book, sheet_name="Runs", startrow=3, startcol=2)
    assert values(load("t.ods")) == frame.to_dict("list")


def test_a_name_merged_above_sub_names():
    rows = [["temp", "Result", None], [None, "colour", "y"], *ROWS]
    assert values(load(write_workbook({"a": rows}, merge=["A1:A2", "B1:C1"]))) == CLEAN


def test_numbers_as_text_and_error_cells():
    rows = [["x", "y"], [1.234, 1.5], ["2,5", 2.5], ["#DIV/0!", 4], [" 7 ", 8]]
    assert values(load(write_workbook({"a": rows})))["x"] == [1.234, 2.5, None, 7]


def test_a_date_among_numbers_is_pointed_at():
    rows = [["x", "y"], [1.2, 1.5], [datetime(2024, 5, 1), 2.5], [3.5, 4], [7, 8]]
    with pytest.raises(InputError, match='row 3, column x: "2024-05-01'):
        load(write_workbook({"a": rows}))


def test_a_far_stray_cell_and_a_cut_workbook_are_refused():
    book = openpyxl.load_workbook(write_workbook({"a": TABLE}))
    book.active["XFD1048576"] = 1
    book.save("far.xlsx")
    with pytest.raises(InputError, match="limit"):
        load("far.xlsx")
    Path("cut.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:2000])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        load("cut.xlsx")


INPUTS = np.random.default_rng(0).normal(size=(12, 3))
TARGET = INPUTS.sum(axis=1, keepdims=True)


def load_mat(matrices, **settings):
    scipy.io.savemat("data.mat", matrices)
    return load("data.mat", **settings)


def matrix(dataset, names):
    return np.column_stack([dataset.table.columns[name] for name in names])


@pytest.mark.parametrize(
    "variables",
    [
        {"a": INPUTS, "b": TARGET},
        {"b": TARGET.T, "a": INPUTS.T},
        {"a": INPUTS, "b": TARGET.T, "rate": 0.1, "about": "text"},
        {"both": np.hstack([INPUTS, TARGET])},
        {"both": np.hstack([INPUTS, TARGET]).T},
        {"P": INPUTS.T, "T": TARGET.T, "P_new": INPUTS.T[:, :5], "T_new": TARGET.T[:, :5]},
        {"y": TARGET, "u": INPUTS[:, 0], "v": INPUTS[:, 1], "w": INPUTS[:, 2]},
    ],
)
def test_mat_layouts(variables):
    dataset = load_mat(variables)
    assert np.array_equal(matrix(dataset, dataset.inputs), INPUTS)
    assert np.array_equal(matrix(dataset, dataset.targets), TARGET)


@pytest.mark.parametrize("width", [12, 40])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_mat_with_as_many_variables_as_samples_or_more(width, turn):
    spectra = np.random.default_rng(1).normal(size=(12, width))
    dataset = load_mat({"spectra": turn(spectra), "octane": turn(TARGET)})
    assert np.array_equal(matrix(dataset, dataset.inputs), spectra)


def test_mat_choices():
    variables = {"P": INPUTS.T, "T": TARGET.T, "Q": INPUTS.T[:, :5], "U": TARGET.T[:, :5]}
    assert "Left out the variables Q, U" in notes(load_mat(variables))
    assert len(load_mat(variables, sheet="Q+U").table) == 5
    assert len(load_mat({"a": INPUTS}, variables="rows").table) == 3
    assert load_mat({"x": INPUTS, "t": INPUTS[:, :2] ** 2}).targets == ("t1", "t2")


@pytest.mark.parametrize(("narrow", "wide"), [("P", "T"), ("X", "Y"), ("inputs", "targets")])
def test_mat_names_outweigh_widths(narrow, wide):
    dataset = load_mat({wide: INPUTS.T, narrow: TARGET.T})
    assert np.array_equal(matrix(dataset, dataset.targets), INPUTS)


def test_mat_classes():
    labels = np.arange(12) % 3
    one_hot = load_mat({"x": np.hstack([INPUTS, TARGET]).T, "t": np.eye(3)[labels].T})
    assert values(one_hot)["t"] == ["1", "2", "3"] * 4
    words = np.array(["a", "bb", "c"], dtype=object)[labels]
    assert values(load_mat({"x": INPUTS, "kind": words}))["kind"] == ["a", "bb", "c"] * 4


def test_mat_files_that_cannot_be_read():
    with pytest.raises(InputError, match="no matrix"):
        load_mat({"about": "text", "rate": 0.1, "waves": INPUTS * 1j})
    load_mat({"a": INPUTS})
    whole = Path("data.mat").read_bytes()
    Path("new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(500))
    with pytest.raises(InputError, match="cannot be read"):
        load("new.mat")
    for length in 127, 140, 200:
        Path("cut.mat").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cannot be read"):
            load("cut.mat")


def test_a_frame_keeps_all_its_rows_and_its_categories():
    frame = pd.DataFrame(
        {"a": [1, None, 3, 7], "b": pd.Categorical([1, 2, None, 1]), "y": [1.5, None, 2.5, 0]}
    )
    dataset = dataset_from_frame(frame, DataSpec())
    assert values(dataset) == {
        "a": [1, None, 3, 7],
        "b": ["1", "2", None, "1"],
        "y": [1.5, None, 2.5, 0],
    }


def test_names_that_look_like_code_stay_text():
    dataset = load_text('=cmd(),"""); import os",y\n' + lines())
    assert list(dataset.table.columns) == ["=cmd()", '"); import os', "y"]


def test_a_parquet_column_of_bytes_is_left_out():
    pd.DataFrame({"photo": [bytes([255, k]) for k in range(6)], **CLEAN}).to_parquet("t.parquet")
    assert load("t.parquet").inputs == ("temp", "colour")
