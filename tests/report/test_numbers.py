import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.report.numbers import format_number, format_share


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
