import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.spreadsheet import csv_text


def parsed(frame, separator=","):
    text = csv_text(frame, separator=separator)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


@pytest.mark.parametrize(
    "text", ["=cmd()", "+a1", "-2+3", "-E1", "-1\n=2", "@sum(1,2)", " =1", "\t1", '=a&"b"']
)
@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_formulas_become_text(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain"], dtype=dtype)})
    assert parsed(frame) == [[f"'{text}"], [f"'{text}"], ["plain"]]


@pytest.mark.parametrize("text", ["-3", "-3,5", "+1.5e-3", "-", "-12 %", "a=b", "臭氧"])
def test_numbers_and_words_stay(text):
    assert parsed(pd.DataFrame({"a": [text]})) == [["a"], [text]]


def test_numbers_are_exact_and_gaps_empty():
    frame = pd.DataFrame({"a": [-0.1 - 0.2, np.nan], 2: [-1, 2**60], "c": [None, -2.5]})
    assert csv_text(frame.astype({"c": object}).set_axis([5, 5])) == (
        "a,2,c\n-0.30000000000000004,-1,\n,1152921504606846976,-2.5\n"
    )
    assert csv_text(frame[:0]) == "a,2,c\n"


@given(st.lists(st.text('a,"\n\r\t 是'), min_size=1), st.sampled_from(",\t"))
def test_any_text_reads_back(texts, separator):
    cells = [f"x{text}" for text in texts]
    frame = pd.DataFrame({"a": cells, "b": cells})
    assert parsed(frame, separator)[1:] == [[cell, cell] for cell in cells]
