from datetime import date

import pytest

from tests.data.reading.samples import load_text, values
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")


def column(cells, name="x", **settings):
    rows = "".join(f"{k * k}\t{cell}\t{k**3 + 20}\n" for k, cell in enumerate(cells))
    dataset = load_text(f"z\t{name}\ty\n{rows}", inputs=(name,), **settings)
    return dataset, values(dataset)[name]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e-3", "+2.", ".5", "1.5D+02"], [0.001, 2, 0.5, 150]),
        (["−1.5", "(2)", "3-", "４．５"], [-1.5, -2, -3, 4.5]),
        (["1,234.5", "1,234", "12,34,567", "2"], [1234.5, 1234, 1234567, 2]),
        (["1.234,5", "1.234", "1 234,5", "0,5"], [1234.5, 1234, 1234.5, 0.5]),
        (["1'234.5", "1", "2", "3"], [1234.5, 1, 2, 3]),
        (["8.2%", "50 %", "0", "-1%"], [0.082, 0.5, 0, -0.01]),
        (["$1,200.50", "-$3", "($4)", "$ 5"], [1200.5, -3, -4, 5]),
        (["12 kg", "3.5 kg", "?", "4 kg"], [12, 3.5, None, 4]),
        (["08:30", "12:00", "1:15:00", "00:45"], [8.5, 12, 1.25, 0.75]),
        (["1", "n/a", "-", "#DIV/0!", "None", "NAN", "2"], [1, *[None] * 5, 2]),
        (["TRUE", "false", "True", "FALSE"], ["True", "False", "True", "False"]),
        (["Na", "None", "NA", "na", "Na"], ["Na", "None", None, "Na", "Na"]),
        (["a  b", "A B", "a b", "c\u200b"], ["a b", "a b", "a b", "c"]),
        (["4.0", "low", "4", "high", "low"], ["4", "low", "4", "high", "low"]),
        (["1:10", "1:20", "1:10", "1:5"], ["1:10", "1:20", "1:10", "1:5"]),
    ],
)
def test_cells(cells, expected):
    assert column(cells)[1] == expected


@pytest.mark.parametrize("odd", ["1O", "10²", "1_0", "5 g", "5%", "<0.1", "1.2.3", "2,5"])
def test_one_odd_cell_among_numbers_is_pointed_at(odd):
    cells = ["1.5", "2.25", odd, "4.5", "7"]
    with pytest.raises(
        InputError, match=rf'row 4, column x: "{odd}".*data.missing.*data.categorical'
    ):
        column(cells)
    assert column(cells, missing=(odd,))[1] == [1.5, 2.25, None, 4.5, 7]
    assert column(cells, categorical=("x",))[1] == cells


def test_an_odd_cell_in_an_ignored_column_stops_nothing():
    text = "a,b,y\n1.5,1,2.5\n2,2,3\n4,oops,1\n3,4,7\n"
    assert load_text(text, ignore=("b",)).inputs == ("a",)


def test_a_missing_code_matches_by_value():
    cells = ["1.5", "-999.0", "2", "-999"]
    assert column(cells, missing=("-999",))[1] == [1.5, None, 2, None]
    with pytest.raises(InputError, match=r"data\.missing=-999"):
        column(cells)


def test_infinity():
    with pytest.raises(InputError, match=r"row 3, column x: .*infinite.*data\.missing=-inf"):
        column(["1", "-Infinity", "2"])
    assert column(["1", "-Infinity", "2"], missing=("-inf",))[1] == [1, None, 2]


def test_a_mark_that_could_be_either_is_not_guessed():
    cells = ["1,234", "2,500", "17"]
    with pytest.raises(InputError, match=r'"1,234".*data\.decimal'):
        column(cells)
    assert column(cells, decimal="point")[1] == [1234, 2500, 17]
    assert column(cells, decimal="comma")[1] == [1.234, 2.5, 17]
    with pytest.raises(InputError, match=r'"1.234".*data\.decimal'):
        load_text("x;y\n1.234;20\n2.500;31\n17;45\n")


DAYS = [(day - date(1970, 1, 1)).days for day in (date(2024, 1, 3), date(2023, 12, 25))]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-03", "2023-12-25 00:00"],
        ["2024/1/3", "2023年12月25日"],
        ["03/01/2024", "25/12/2023"],
        ["1/3/24", "12/25/23 12:00 AM"],
        ["03.01.2024", "25.12.2023"],
        ["3 Jan 2024", "December 25, 2023"],
        ["2024-01-03T02:00:00+02:00", "2023-12-25T00:00:00Z"],
        ["45294", "45285"],
        ["20240103", "20231225"],
    ],
)
def test_dates(cells):
    dataset, found = column([*cells, "?"], name="date")
    assert found == [*DAYS, None]
    assert dataset.table.dates == {"date"}


def test_a_date_order_that_could_be_either_is_not_guessed():
    cells = ["01/01/2024", "03/01/2024"]
    with pytest.raises(InputError, match=r'row 3, column x: "03/01/2024".*data\.dates'):
        column(cells)
    assert column(cells, dates="dmy")[1][1] == DAYS[0]
    assert column(cells, dates="mdy")[1][1] == DAYS[0] + 58


def test_an_impossible_date_is_pointed_at():
    with pytest.raises(InputError, match='row 3, column x: "2024-02-30" is not a date'):
        column(["2024-01-03", "2024-02-30", "2024-03-01", "2024-03-02"])


def test_a_column_whose_mark_differs_from_the_files():
    text = "a\tx\ty\n0.5\t1,5\t1.5\n1.5\t2,25\t2.5\n2.5\t{}\t4.5\n"
    assert values(load_text(text.format("3,5")))["x"] == [1.5, 2.25, 3.5]
    with pytest.raises(InputError, match=r'"1.234".*data\.decimal'):
        load_text(text.format("1.234"))
