"""Files that hold more than their table: padding, side tables, stacked blocks, scratch sheets."""

from itertools import pairwise

import numpy as np
import pytest

from tests.data.reading.samples import lines, load, load_text, notes, values, write, write_workbook
from workbench.data.load import read_rows
from workbench.data.spec import DataSpec
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
ROWS = np.random.default_rng(0).random((12, 3)).round(2).tolist()
TABLE = [["a", "b", "y"], *ROWS]
CLEAN = dict(zip("aby", np.transpose(ROWS).tolist(), strict=True))


def in_both_forms(rows):
    yield write_workbook({"Sheet": rows})
    yield write(lines(",", [["" if cell is None else cell for cell in row] for row in rows]))


@pytest.mark.parametrize(
    ("separator", "tail"), [(";", ";;,,,,,"), (";", ",,,,,"), (",", ";;;"), ("\t", ",,")]
)
def test_padding_with_another_separator_is_not_data(separator, tail):
    text = lines(separator, TABLE)
    text = text.replace(".", ",") if separator == ";" else text
    padded = [row + tail[: len(tail) - k % 3] for k, row in enumerate(text.splitlines())]
    dataset = load_text("\n".join([*padded, separator * 2 + tail, tail]))
    assert values(dataset) == CLEAN
    assert len(dataset.table) == 12


@pytest.mark.parametrize("top", [0, 1, 2, 6])
@pytest.mark.parametrize("left", [False, True])
def test_a_short_table_at_the_side_is_left_out(top, left):
    side = [*[[None] * 2] * top, ["Shift", "Correlation"], [0, 0.8], [1, 0.7], [2, 0.8]]
    side += [[None] * 2] * 14
    main = [[None, "Flows", None], *TABLE]
    rows = [[*s, None, *m] if left else [*m, None, *s] for m, s in zip(main, side, strict=False)]
    for path in in_both_forms(rows):
        dataset = load(path)
        assert (dataset.inputs, dataset.targets) == (("a", "b"), ("y",))
        assert {name: values(dataset)[name] for name in CLEAN} == CLEAN
        assert "The names are on row 2" in notes(dataset)
        assert "(a table at the side)" in notes(dataset)


def test_an_empty_column_within_a_table_parts_nothing():
    rows = [[a, None, b, y] for a, b, y in TABLE]
    assert values(load(write_workbook({"Sheet": rows}))) == CLEAN


def test_tables_side_by_side_are_not_one_wide_table():
    rows = [
        [*one, None, *other] for one, other in zip(TABLE[:7], [TABLE[0], *ROWS[6:]], strict=True)
    ]
    for path in in_both_forms(rows):
        with pytest.raises(InputError, match="a, b, y repeat, as in tables side by side"):
            load(path)
        assert load(path, inputs=("a", "b"), target=("y",)).targets == ("y",)


@pytest.mark.parametrize("between", [[], [[]], [[], ["Second day"]]])
@pytest.mark.parametrize("cuts", [(0, 12), (0, 4, 8, 12), (0, 7, 12)])
def test_variables_in_rows_are_a_question_and_their_blocks_are_joined(between, cuts):
    wide = CLEAN | {"b": [300 + b for b in CLEAN["b"]]}
    rows = []
    for start, end in pairwise(cuts):
        rows += [*between * bool(start), *([name, *wide[name][start:end]] for name in wide)]
    for path in in_both_forms(rows):
        with pytest.raises(InputError, match=r"first column holds a, b, y.*data\.variables=rows"):
            load(path)
        assert values(load(path, variables="rows")) == wide


def test_categories_that_take_turns_are_samples():
    rows = [["pqr"[k % 3], a, 300 + b, y] for k, (a, b, y) in enumerate(ROWS)]
    assert len(load_text(lines(",", rows)).table) == 12


def test_a_sheet_of_jottings_is_passed_over():
    scratch = [[1, 2, 3, 4, 0.2, "(a note)"], [None, None, 2, 0.5], [*[None] * 8, 0, "more"]]
    path = write_workbook({"Sheet": scratch, "Sheet2": TABLE})
    assert values(load(path)) == CLEAN
    rows = read_rows(DataSpec(path=path), {"b": "number", "a": "number"})
    assert rows.columns["b"].tolist() == CLEAN["b"]


def test_a_refusal_names_the_other_sheets():
    path = write_workbook({"Rates": [["k", "v"], [1, 5], [2, 5], [4, 5]], "Runs": TABLE})
    with pytest.raises(InputError, match=r"data\.sheet chooses among Rates, Runs.*constant"):
        load(path)


@pytest.mark.parametrize("time", ["T060000", "T0600", "T060000.0Z", "T070000+0100", " 06:00:00"])
def test_dates_without_separators(time):
    rows = [[f"197001{day:02}{time}", *row] for day, row in enumerate(ROWS, 1)]
    dataset = load_text(lines(",", [["when", *TABLE[0]], *rows]))
    assert dataset.table.dates == {"when"}
    assert values(dataset)["when"] == [day + 0.25 for day in range(12)]
