from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.data.reading.samples import lines, load_text, notes, values, write
from workbench.data.load import read_rows
from workbench.data.reading.files import read_file
from workbench.data.spec import DataSpec
from workbench.errors import InputError

pytestmark = pytest.mark.usefixtures("folder")
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

# Past the rows by which the layout is judged, and before the last line.
LATE = 350
ODD_CELLS = (
    *("", " ", "NA", "?", "-", ".", "n.a.", "nan", "inf", "1e400", "True", "0x1F", "1_000"),
    *(" 3 ", "+5", "5.", "1.2.3", "1,5", "1.5", '"7"', "−3", "5%", "1D+02", "Total", "# note"),
)
ODD_ROWS = ([], ["", "", ""], ["NA"] * 3, ["1"], ["1", "2"], ["1", "2", "3", "4"], ["a", "b", "y"])


def cells():
    rows = np.random.default_rng(0).normal(size=(400, 3)).round(4)
    return [["a", "b", "y"], *rows.astype(str).tolist()]


def spelt(rows, separator):
    text = lines(separator, rows)
    return text.replace(".", ",") if separator == ";" else text


def outcome(text, **settings):
    try:
        dataset = load_text(text, **settings)
    except InputError as error:
        return str(error)
    return values(dataset), dataset.table.row_numbers.tolist(), dataset.notes


def holds_text(name):
    return read_file(DataSpec(path=name)).columns[0].type == "string"


@pytest.mark.parametrize("separator", ",;\t ")
def test_numbers_alone_are_never_held_as_text(separator):
    assert not holds_text(write("Title\n" + spelt(cells(), separator)))
    assert holds_text(write(spelt([*cells(), ["Total", "1", "2"]], separator)))


@pytest.mark.parametrize("separator", ",; ")
def test_a_late_oddity_reads_as_it_does_from_text(separator):
    rows = cells()
    odd = [[*rows[LATE][:k], cell, *rows[LATE][k + 1 :]] for cell in ODD_CELLS for k in (0, 2)]
    for row in (*odd, *ODD_ROWS):
        text = spelt(rows[:LATE], separator) + lines(separator, [row])
        text += spelt(rows[LATE:], separator)
        # A missing code, even one that never occurs, has every cell read as text.
        assert outcome(text) == outcome(text, missing=("unused",)), row


@in_one_folder
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20),
    st.sampled_from(["{!r}", "{:.25e}", "{:.3f}"]),
    st.sampled_from(",;"),
)
def test_numbers_are_rounded_as_python_rounds_them(numbers, form, separator):
    rows = cells()
    written = [form.format(number) for number in numbers]
    rows[LATE:LATE] = [[cell, "1", "2"] for cell in written]
    column = read_file(DataSpec(path=write(spelt(rows, separator)))).columns[0]
    assert column[LATE - 1 :][: len(written)].to_pylist() == list(map(float, written))


def test_a_column_of_markers_alone_holds_words():
    rows = [
        ["a", "b", "y"],
        *([a, "none" if k % 2 else "missing", y] for k, (a, _, y) in enumerate(cells()[1:])),
    ]
    assert "Categories: b." in notes(load_text(lines(",", rows)))


def test_rows_to_predict_keep_their_spelling():
    Path("new.csv").write_text("a,b\n1.50,007\n2.25,1e3\n")
    rows = read_rows(DataSpec(path="new.csv"), {"a": "number", "b": "number"})
    assert rows.frame.to_numpy().tolist() == [["1.50", "007"], ["2.25", "1e3"]]
