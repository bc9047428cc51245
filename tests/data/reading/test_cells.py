import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.reading.cells import opens_as_number, swap_marks
from workbench.data.reading.numbers import plain_numbers
from workbench.data.reading.words import clean, clean_cells, fold_cells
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


@given(st.lists(TEXTS))
def test_whole_columns_are_spelt_as_single_cells_are(texts):
    cells = pa.array(texts, pa.string())
    assert clean_cells(cells).to_pylist() == list(map(clean, texts))
    assert fold_cells(cells).to_pylist() == list(map(fold, texts))


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_gaps_and_spaces_may_first_appear_far_down(mark):
    cells = ["1.5" if mark == "point" else "1,5"] * 200_000
    cells[70_000], cells[140_000], cells[-1] = "n.a.", " 2 ", " n.a."
    expected = np.full(len(cells), 1.5)
    expected[[70_000, 140_000, -1]] = np.nan, 2, np.nan
    np.testing.assert_array_equal(
        plain_numbers(pa.chunked_array([cells]), mark, ["n.a."]), expected
    )
    assert plain_numbers(pa.chunked_array([[*cells, "x"]]), mark, ["n.a."]) is None
