import numpy as np
import pytest

from workbench.data import stored
from workbench.data.stored import table_from_bytes, table_to_bytes
from workbench.data.table import make_table
from workbench.errors import InputError

COLUMNS = {
    "when": np.array([19000.5, np.nan, 3.0]),
    "颜色": np.array(["=cmd()", None, "1"], dtype=object),
    "y": np.array([1e-300, -0.1, np.inf]),
}


def test_a_table_comes_back_whole():
    table = make_table(COLUMNS, np.array([3, 4, 9]), frozenset({"when"}))
    back = table_from_bytes(table_to_bytes(table))
    np.testing.assert_equal(back.columns, COLUMNS)
    assert list(back.columns) == list(COLUMNS)
    assert (back.row_numbers.tolist(), back.dates) == ([3, 4, 9], {"when"})
    assert back.digest == table.digest


def test_a_cut_or_newer_table_gets_a_message(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(stored, "FORMAT_VERSION", 99)
        newer = table_to_bytes(make_table(COLUMNS))
    with pytest.raises(InputError, match="format 99"):
        table_from_bytes(newer)
    with pytest.raises(InputError, match="damaged"):
        table_from_bytes(newer[:-20])


def test_the_digest_follows_names_and_values_alone():
    def digest(row_numbers=None, **columns):
        return make_table({n: np.array(c) for n, c in columns.items()}, row_numbers).digest

    usual = digest(a=[0.0, np.nan])
    assert usual == digest(a=[-0.0, -np.nan]) == digest(np.array([5, 8]), a=[0.0, np.nan])
    assert usual not in (digest(b=[0.0, np.nan]), digest(a=[np.nan, 0]), digest(a=[5e-324, np.nan]))
