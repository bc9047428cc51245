import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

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
)
from workbench.data.reading import files
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")

HEADER, BODY = "temp,colour,y\n", lines()
TOP, BOTTOM = lines(rows=ROWS[:3]), lines(rows=ROWS[3:])
TABLE = [NAMES, *ROWS]
FORMS = {
    "clean": HEADER + BODY,
    "windows line ends": (HEADER + BODY).replace("\n", "\r\n"),
    "old mac line ends": (HEADER + BODY).replace("\n", "\r"),
    "no last line end": (HEADER + BODY).rstrip(),
    "tabs": lines("\t", TABLE),
    "spaces": lines("   ", TABLE),
    "spaces and tabs": lines(" \t", TABLE),
    "indented spaces": "".join(f"  {line} \n" for line in lines(" ", TABLE).splitlines()),
    "space after commas": lines(", ", TABLE),
    "quotes after spaces": lines(", ", [[f'"{cell}"' for cell in row] for row in TABLE]),
    "decimal commas": lines(";", TABLE).replace(".", ","),
    "decimal commas and tabs": lines("\t", TABLE).replace(".", ","),
    "decimal commas and spaces": lines(" ", TABLE).replace(".", ","),
    "thousands points": lines(";", TABLE).replace(".", ",").replace("1200", "1.200"),
    "thousands commas": HEADER + BODY.replace("1200.5", '"1,200.5"'),
    "declared separator": "sep=;\n" + lines(";", TABLE),
    "markdown": "".join(
        f"| {line} |\n" for line in lines(" | ", [NAMES, ["---"] * 3, *ROWS]).splitlines()
    ),
    "trailing separators": (HEADER + BODY).replace("\n", ",\n"),
    "trailing separators in rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in header": "temp,colour,y,\n" + BODY,
    "margins": ",,,\n" + "".join(f",{line}\n" for line in (HEADER + BODY).splitlines()),
    "title": "Results of May, 2024\n\n" + HEADER + BODY,
    "title right above": "Results,,\n" + HEADER + BODY,
    "title above spaces": "Results of the third run\n" + lines(" ", TABLE),
    "long preamble": "Setting:,12\n" * 40 + "\n" + HEADER + BODY,
    "comments": "# made by, or for, us\n# 2024\n" + HEADER + TOP + "# a, b, c, d, e\n" + BOTTOM,
    "slashed comment": HEADER + TOP + "// second day, 2, 3\n" + BOTTOM,
    "commented names": "# temp colour y\n" + lines(" "),
    "commented names with commas": "# " + HEADER + BODY,
    "code fence": "```csv\n" + HEADER + BODY + "```\n",
    "units": HEADER + "°C,,kg/h\n" + BODY,
    "bracketed units": HEADER + "[furlong],[-],[firkin]\n" + BODY,
    "repeated units": HEADER + "Stück,,Stück\n" + BODY,
    "groups": "Inputs,,Output\n" + HEADER + BODY,
    "empty rows": HEADER + "\n" + TOP + ",,\n   \n" + BOTTOM + ",,\n\n",
    "repeated names": HEADER + TOP + HEADER + BOTTOM,
    "section label": HEADER + TOP + "Second day,,\n" + BOTTOM,
    "subtotal": HEADER + TOP + "Subtotal,,1241.5\n" + BOTTOM,
    "totals": HEADER + BODY + "Total,,1344.375\nMean,,224.06\n",
    "chinese totals": HEADER + BODY + "合计,,1344.375\n",
    "unlabelled totals": HEADER + BODY + "15.875,,1344.375\n",
    "footnotes": HEADER + BODY + "\nSource: our lab, May, 2024, page 3\n",
    "footnote below spaces": lines(" ", TABLE) + "Measured by us on 12 May\n",
    "case and spaces": " temp ,colour ,y\n" + BODY.replace("1.5,red", "1.5, RED "),
    "tabs that align": lines("\t", TABLE).replace("red\t", "red\t\t"),
    "matlab rows": "temp colour y\n" + lines(" ").replace("\n", ";\n"),
    "dos end of file": HEADER + BODY + "\x1a",
    "typographic minus": HEADER + BODY.replace("-", "−"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(form):
    dataset = load_text(FORMS[form])
    assert values(dataset) == CLEAN
    assert (dataset.inputs, dataset.targets) == (("temp", "colour"), ("y",))


def test_rows_keep_their_place_in_the_file_and_those_left_out_are_named():
    dataset = load_text("Title\n" + HEADER + "K,,m\n" + TOP + "\n" + BOTTOM + "Total,,3\n")
    assert dataset.table.row_numbers.tolist() == [4, 5, 6, 8, 9, 10]
    for said in "names are on row 2", "row 1: above", "row 3: units", "row 7: empty", "row 11: tot":
        assert said in notes(dataset)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("臭氧浓度,颜色,去除率", "gbk"),
        ("温度,色の種類,収率", "cp932"),
        ("Температура,Цвет,Выход", "cp1251"),
        ("Länge,Farbe,Höhe", "cp1252"),
        ("温度,colour,y", "utf-16"),
        ("温度,colour,y", "utf-16-le"),
        ("温度,colour,y", "utf-8-sig"),
    ],
)
def test_encodings(names, encoding):
    dataset = load(write(f"{names}\n{BODY * 5}", "臭氧 数据.csv", encoding))
    assert list(dataset.table.columns) == names.split(",")
    assert dataset.name == "臭氧 数据"


def test_a_stated_encoding_is_used_and_a_wrong_one_is_named():
    path = write("µ,é,y\n" + BODY, encoding="mac_roman")
    assert load(path, encoding="mac_roman").inputs == ("µ", "é")
    for wrong in "utf-8", "klingon", "hex":
        with pytest.raises(InputError, match=r"data\.encoding"):
            load(path, encoding=wrong)


@pytest.mark.parametrize("top", ["", "Run 4\n", "# two words\n"])
@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_no_header(top, separator):
    dataset = load_text(top + lines(separator))
    assert list(values(dataset).values()) == list(CLEAN.values())
    assert dataset.targets == ("column3",)


def test_a_first_row_with_gaps_is_data():
    assert values(load_text("1.5,,3\n" + "2,4,5.5\n3,1,2\n7,2,1\n"))["column2"] == [None, 4, 1, 2]


def test_quoted_names_among_spaces():
    rows = [f'{18 + k}.5   {"?" if k == 2 else k * k}  350{k}.\t"ford no {k}"\n' for k in range(6)]
    dataset = load_text("".join(rows), target=("1",))
    assert values(dataset)["column2"] == [0, 1, None, 9, 16, 25]
    assert values(dataset)["column4"][1] == "ford no 1"
    assert dataset.inputs == ("column2", "column3")


def test_words_alone():
    body = "sunny,high,no\nrain,low,yes\nsunny,low,yes\nrain,high,no\n"
    assert load_text("sky,wind,play\n" + body).targets == ("play",)
    assert len(load_text(body).table) == 4


@pytest.mark.parametrize(
    "names",
    ["400,402,404,406,octane", "400,402,404,406,408", "0,1,2,3,4", "4 nm,5 nm,6 nm,7 nm,8 nm"],
)
def test_numbers_as_names(names):
    rows = np.random.default_rng(0).uniform(size=(8, 5)).tolist()
    dataset = load_text(f"{names}\n{lines(rows=rows)}")
    assert list(dataset.table.columns) == names.split(",")
    assert len(dataset.table) == 8


@pytest.mark.parametrize("first", ["0,1,2,3", "0.5,0.25,x,0.75"])
def test_a_first_row_that_could_be_either_is_not_guessed(first):
    text = f"{first}\n" + lines(rows=np.random.default_rng(0).uniform(size=(8, 4)).tolist())
    with pytest.raises(InputError, match=r"row 1 .*data\.header=1 .*data\.header=0"):
        load_text(text)
    assert len(load_text(text, header=1).table) == 8
    assert len(load_text(text, header=0, missing=("x",)).table) == 9


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize("row", range(6))
def test_a_mistyped_cell_is_pointed_at_wherever_it_is(header, row):
    rows = [list(one) for one in ROWS]
    rows[row][0] = "1.o5"
    with pytest.raises(InputError, match=rf'row {row + 1 + bool(header)}, column \w+: "1.o5"'):
        load_text(header + lines(rows=rows))


@pytest.mark.parametrize("row", [0, 2, 4])
def test_a_row_of_mostly_words_is_not_taken_for_units_or_a_footnote(row):
    rows = [[1.5, 2, 3.5], [2.5, 7, 1.5], [4, 1, 9.5], [8, 3, 2.25]]
    rows.insert(row, ["ND", "ND", 4.5])
    with pytest.raises(InputError, match=f'row {row + 2}, column a: "ND"'):
        load_text("a,b,y\n" + lines(rows=rows))


def test_blank_and_repeated_names():
    dataset = load_text(
        "a,,a,a_2,y\n" + "".join(f"{k * k},{k % 3},{-k},{k / 2},{k}.5\n" for k in range(5))
    )
    assert list(dataset.table.columns) == ["a", "column2", "a_3", "a_2", "y"]
    assert "Repeated names" in notes(dataset)


def test_two_header_rows_make_one_name():
    rows = np.random.default_rng(0).uniform(size=(5, 5)).tolist()
    dataset = load_text("In,,Out,,y\nT,P,T,P,\n" + lines(rows=rows))
    assert list(dataset.table.columns) == ["In T", "In P", "Out T", "Out P", "y"]


def test_row_names_without_a_heading():
    rows = [[f'"{number}"', *row] for number, row in enumerate(ROWS, 1)]
    dataset = load_text('"temp" "colour" "y"\n' + lines(" ", rows))
    assert dataset.inputs == ("temp", "colour")
    assert values(dataset)["y"] == CLEAN["y"]


def test_variables_in_rows():
    text = lines(rows=[[name, *column] for name, column in CLEAN.items()])
    assert values(load_text(text, variables="rows")) == CLEAN


def test_a_stated_separator():
    assert values(load_text(lines(":", TABLE), separator=":")) == CLEAN
    with pytest.raises(InputError, match=r"data\.separator"):
        load_text(lines(":", TABLE))


@pytest.mark.parametrize("before", [3, 1000])
def test_a_row_with_too_many_cells_is_refused(before):
    with pytest.raises(InputError, match=f"row {before + 2} has more cells"):
        load_text(HEADER + lines(rows=(ROWS * 200)[:before]) + "1,5,red,7\n" + BODY)


def test_unquoted_decimal_commas_between_commas_are_refused():
    with pytest.raises(InputError, match="row 2 has more cells"):
        load_text("x,y\n1,2,5\n2,3,7\n3,4,1\n")


def test_short_rows():
    assert values(load_text(HEADER + TOP + "4,red\n" + BOTTOM))["y"][3] is None
    assert values(load_text(lines(" ", [*TABLE, [4, "red"]])))["y"][-1] is None
    with pytest.raises(InputError, match="row 4 has fewer cells"):
        load_text(lines(" ", [*TABLE[:3], [4, 7], *ROWS]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"a,b,y\n", "no rows of data"),
        (b"y\n1.5\n2\n3\n", "no column is left as an input"),
        (b'a,y\n1,"2\n3,4\n', "quote"),
        (b"<html><table></table></html>", "HTML"),
        (b'[{"a": 1, "y": 2}]', "JSON"),
        (gzip.compress(BODY.encode(), mtime=1_700_000_000), "not text"),
        (b"PK\x03\x04" + bytes(99), "workbook"),
        (b"PAR1\x15\x04\x80" + bytes(99), "Parquet"),
    ],
)
def test_files_that_hold_no_table(content, cause):
    Path("bad.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.csv: .*{cause}"):
        load("bad.csv")


def test_a_missing_file_gets_the_nearest_name():
    write(HEADER + BODY, "results.csv")
    with pytest.raises(InputError, match=r"result\.csv: there is no such file.*results\.csv"):
        load("result.csv")
    with pytest.raises(InputError, match="folder"):
        load(".")


def test_limits():
    with Path("huge.csv").open("wb") as file:
        file.truncate(files.MOST_BYTES + 10**8)
    with pytest.raises(InputError, match="limit is 2 GB"):
        load("huge.csv")
    with pytest.raises(InputError, match="limit is 100,000"):
        load_text(("1," * 100_000 + "1\n") * 3)


def test_a_wide_table():
    table = np.random.default_rng(0).normal(size=(6, 3000))
    dataset = load_text(lines(rows=[[f"c{k}" for k in range(3000)], *table.tolist()]))
    assert np.array_equal(np.column_stack(list(dataset.table.columns.values())), table)


def test_a_long_table_with_late_surprises():
    table = np.random.default_rng(0).normal(size=(200_000, 2))
    rows = table.tolist()
    rows[150_000][0], table[150_000, 0] = "?", np.nan
    dataset = load_text("Title\nx,y\n" + lines(rows=rows) + "Total,5\n")
    np.testing.assert_array_equal(np.column_stack(list(dataset.table.columns.values())), table)
    assert dataset.table.row_numbers[-1] == 200_002


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=9),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (" ", ".")]),
)
def test_numbers_come_back_exactly(numbers, marks):
    rows = [["x", "z", "y"], *([x, k + 0.5, k * k + 0.25] for k, x in enumerate(numbers))]
    assert values(load_text(lines(marks[0], rows).replace(".", marks[1])))["x"] == numbers


CELLS = [
    "",
    " ",
    "1",
    "2.5",
    "-3",
    "1,5",
    "a",
    "b",
    "?",
    "Total",
    "# c",
    '"',
    "1/2/2024",
    "inf",
    "%",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=8), st.sampled_from(",; \t"))
def test_any_text_gives_a_dataset_or_a_message(rows, separator):
    try:
        dataset = load_text(lines(separator, rows))
    except InputError as error:
        assert str(error).startswith("table.csv: ")
    else:
        assert dataset.inputs
        assert 2 <= len(dataset.table) <= len(rows)


def test_decimal_commas_between_commas_are_refused():
    text = "a,b,y\n26,64,30,25,80,79\n10,01,59,81,72,4\n19,41,6,4,27,95\n65,43,56,1,15,71\n"
    with pytest.raises(InputError, match=r"3 names, .* 6 cells.*decimal commas"):
        load_text(text)
    assert len(load_text(text, header=0).inputs) == 5


def test_dates_in_both_orders_are_refused():
    with pytest.raises(InputError, match='row 3, column when: "01/14/2024" has its day and month'):
        load_text("when,y\n" + "13/01/2024,1.5\n01/14/2024,2.5\n" * 3)
