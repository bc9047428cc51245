import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.analysis.findings import Interval
from workbench.report.blocks import Listing
from workbench.report.cells import make_grid
from workbench.report.numbers import format_number, format_share
from workbench.report.wording import evidence


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0009, "0.000900"),
        (0.00001234, "1.23e-5"),
        (1e-6, "1e-6"),
        (-2.5, "-2.50"),
        (0.99996, "1.00"),
        (2000.0, "2,000"),
        (12345.678, "12,346"),
        (3.2e12, "3.2e12"),
        (np.int64(123456789), "123,456,789"),
        (-0.0, "0"),
        (math.nan, "–"),
        (math.inf, "∞"),
    ],
)
def test_numbers_read_as_a_person_would_write_them(value, text):
    assert format_number(value) == text


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_three_digits_always_survive(value):
    assert float(format_number(value).replace(",", "")) == pytest.approx(value, rel=0.00501, abs=0)


@given(st.floats(0, 1))
def test_only_none_and_all_show_as_none_and_all(share):
    assert (format_share(share) in ("0%", "0.0%")) == (share == 0)
    assert (format_share(share) in ("100%", "100.0%")) == (share == 1)


def test_a_year_has_no_comma_in_a_table():
    frame = pd.DataFrame({"year": [1999, 2024], "mixed": [1999.0, -19990.0]})
    cells = [cell.text for row in make_grid(Listing("", "", frame)).rows for cell in row]
    assert cells == ["1999", "1999", "2024", "-19,990"]


@pytest.mark.parametrize(
    ("interval", "limits"),
    [
        ((22_500, 10.04, 5.05e7), "10.0 to 50,500,000"),
        ((2.25e7, 10.04, 5.05e9), "1e1 to 5.05e9"),
        ((0.00012, 0.0000456, 0.0003), "0.0000456 to 0.000300"),
        ((9e-5, 4.56e-5, 0.00031), "4.56e-5 to 3.1e-4"),
        ((2.0, 0.0, math.inf), "0 to ∞"),
    ],
)
def test_limits_are_written_as_their_number_is(interval, limits):
    assert evidence(Interval(*interval)) == f" (95% interval {limits})"
