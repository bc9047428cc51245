from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.reading.cells import opens_as_number, swap_marks
from workbench.data.reading.dates import date_reader
from workbench.data.reading.distinct import Distinct
from workbench.data.reading.labels import read_labels
from workbench.data.reading.numbers import plain_numbers
from workbench.data.reading.words import Missing, clean, clean_cells, fold_cells
from workbench.spelling import fold

TEXTS = st.text("aZ19.,+-/ \t\nÉＡ\u00a0\u200b\u0301ß", max_size=5)
CHUNKS = st.lists(st.lists(st.none() | TEXTS, max_size=6), max_size=4)


@given(CHUNKS, st.integers(0, 3))
def test_work_on_bytes_agrees_with_python_on_any_slice(chunks, start):
    column = pa.chunked_array(chunks, pa.string())[start:]
    cells = column.to_pylist()
    assert opens_as_number(column).tolist() == [bool(c) and c[0] in "19.,+-" for c in cells]
    swapped = [cell and cell.translate(str.maketrans(".,", ",.")) for cell in cells]
    assert swap_marks(column).to_pylist() == swapped


@given(st.lists(TEXTS), st.sampled_from([1, 100]))
def test_whole_columns_are_spelt_as_single_cells_are(some, repeats):
    texts = some * repeats
    cells = pa.array(texts, pa.string())
    assert clean_cells(cells).to_pylist() == list(map(clean, texts))
    assert fold_cells(cells).to_pylist() == list(map(fold, texts))


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_gaps_and_spaces_may_first_appear_far_down(mark):
    cells = ["1.5" if mark == "point" else "1,5"] * 200_000
    cells[70_000], cells[140_000], cells[-1] = "n.a.", " 2 ", " n.a."
    gaps, expected = pa.chunked_array([["n.a."]]), np.full(len(cells), 1.5)
    expected[[70_000, 140_000, -1]] = np.nan, 2, np.nan
    np.testing.assert_array_equal(plain_numbers(pa.chunked_array([cells]), mark, gaps), expected)
    assert plain_numbers(pa.chunked_array([[*cells, "x"]]), mark, gaps) is None


@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), min_size=1),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日"]),
    st.sampled_from([" %H:%M:%S.%f", ", %I:%M:%S.%f %p", "T%H:%M:%S.%fZ"]),
)
def test_dates_with_times_are_exact(moments, day, time):
    cells = pa.array([*(moment.strftime(day + time) for moment in moments), "1/1/2020 25:00", "x"])
    expected = [(moment - datetime(1970, 1, 1)) / timedelta(1) for moment in moments]
    np.testing.assert_array_equal(date_reader(cells)("dmy"), [*expected, np.nan, np.nan])


def test_labels_are_spelt_alike_among_few_and_among_many():
    odd = ["TRUE", "false", "4.0", "-1.50", "1a", "t", "Red", "red", "red", "Ｒed", "NA", "Na"]
    expected = ["True", "False", "4", "-1.5", "1a", "t", *["red"] * 4, None, "Na"]
    for others in [], [f"S{number}" for number in range(200)]:
        distinct = Distinct(pa.chunked_array([odd + others]))
        assert read_labels(distinct, Missing(()), "point")[0].tolist() == expected + others
