from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.reading.distinct import Distinct
from workbench.data.reading.labels import read_labels
from workbench.data.reading.whole_columns import date_reader, plain_numbers
from workbench.data.reading.words import Missing


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_gaps_and_spaces_may_first_appear_far_down(mark):
    cells = ["1.5" if mark == "point" else "1,5"] * 2_000
    cells[700], cells[1_400], cells[-1] = "n.a.", " 2 ", " n.a."
    gaps, expected = pa.array(["n.a."]), np.full(len(cells), 1.5)
    expected[[700, 1_400, -1]] = np.nan, 2, np.nan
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


def test_labels_are_spelt_alike():
    odd = ["TRUE", "false", "4.0", "-1.50", "1a", "t", "Red", "red", "red", "Ｒed", "NA", "Na"]
    expected = ["True", "False", "4", "-1.5", "1a", "t", *["red"] * 4, None, "Na"]
    labels, _ = read_labels(Distinct(pa.chunked_array([odd])), Missing(()), "point")
    assert labels.tolist() == expected
