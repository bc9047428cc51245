from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.data.reading.samples import lines, load_text, notes, write
from workbench.data.load import read_rows
from workbench.data.spec import DataSpec

pytestmark = pytest.mark.usefixtures("folder")
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

# Past the rows by which the layout is judged.
LATE = 350


def cells():
    rows = np.random.default_rng(0).normal(size=(400, 3)).round(4)
    return [["a", "b", "y"], *rows.astype(str).tolist()]


def spelt(rows, separator):
    text = lines(separator, rows)
    return text.replace(".", ",") if separator == ";" else text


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
    column = read_rows(DataSpec(path=write(spelt(rows, separator))), {"a": "number"}).columns["a"]
    assert column[LATE - 1 :][: len(written)].tolist() == list(map(float, written))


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
