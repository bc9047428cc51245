"""Text that a spreadsheet shows as it is: in CSV files, and in the cells of a workbook."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384  # Excel's limits
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# Signed numbers in any country's spelling, and a lone dash, run nothing.
_HARMLESS = r"^ *[+\-]+([\d.,]*\d[.,]?([eE][+\-]?\d+)?|[.,]*) *%? *$"


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())


def _fields(cells: pd.Series, separator: str, decimal: str = ".") -> pa.Array:
    numeric = cells.dtype.kind in "iuf"
    text = pa.array(cells if numeric else cells.astype("string"), from_pandas=True)
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    text = text.cast(pa.large_string()).fill_null("")
    if numeric:
        return pc.replace_substring(text, ".", decimal)
    # One quick pattern spares most cells the several that follow.
    ordinary = rf'^(|-\d+(\.\d+)?([eE][+\-]?\d+)?|\w[^"\r\n{separator}]*)$'
    others = pc.invert(pc.match_substring_regex(text, ordinary))
    if not others.true_count:
        return text
    return pc.replace_with_mask(text, others, _escaped(text.filter(others), separator))


def _escaped(text: pa.Array, separator: str) -> pa.Array:
    risky = pc.and_not(*(pc.match_substring_regex(text, form) for form in (_FORMULA, _HARMLESS)))
    text = pc.if_else(risky, pc.binary_join_element_wise(_text("'"), text, _text("")), text)
    doubled = pc.replace_substring(text, '"', '""')
    quoted = pc.binary_join_element_wise(_text('"'), doubled, _text('"'), _text(""))
    return pc.if_else(pc.match_substring_regex(text, f'["\r\n{separator}]'), quoted, text)


def csv_text(frame: pd.DataFrame, *, separator: str = ",", decimal: str = ".") -> str:
    """The frame without its index. A cell or name that would run as a formula gets a leading '."""
    names = _fields(pd.Series(frame.columns, dtype=object), separator).to_pylist()
    lines = [separator.join(names)]
    if not frame.empty:
        columns = [_fields(cells, separator, decimal) for _, cells in frame.items()]
        rows = pc.binary_join_element_wise(*columns, _text(separator))
        whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
        lines += pc.binary_join(whole, _text("\n")).to_pylist()
    return "\n".join([*lines, ""])


def csv_file(frame: pd.DataFrame, *, separator: str = ",", decimal: str = ".") -> str:
    """With a byte-order mark where Excel would take it for its own code page, or for SYLK."""
    text = csv_text(frame, separator=separator, decimal=decimal)
    return text if text.isascii() and not text.startswith("ID") else f"\ufeff{text}"


def set_text(cell: Any, text: str) -> Any:
    """Gives an openpyxl cell a value that is never a formula."""
    # The file format's own escape, for characters that XML cannot hold and for its look-alikes.
    unfit = r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)"
    cell.value = re.sub(unfit, lambda hit: f"_x{ord(hit[0]):04X}_", text)
    cell.data_type = "s"
    if text.startswith(("=", "+", "-", "@", "'")):
        cell.quotePrefix = True  # keeps it text even after the user has edited the cell
    return cell
