"""CSV text that is safe to open in a spreadsheet. Arrow builds it much faster than pandas."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# Signed numbers in any country's spelling, and a lone dash, run nothing.
_HARMLESS = r"^ *[+\-]+([\d.,]*\d[.,]?([eE][+\-]?\d+)?|[.,]*) *%? *$"


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())


def _fields(cells: pd.Series, separator: str) -> pa.Array:
    numeric = cells.dtype.kind in "iuf"
    text = pa.array(cells if numeric else cells.astype("string"), from_pandas=True)
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    text = text.cast(pa.large_string()).fill_null("")
    if numeric:
        return text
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


def csv_text(frame: pd.DataFrame, *, separator: str = ",", header: bool = True) -> str:
    """The frame without its index. A cell or name that would run as a formula gets a leading '."""
    names = _fields(pd.Series(frame.columns, dtype=object), separator).to_pylist()
    lines = [separator.join(names)] if header else []
    if not frame.empty:
        columns = [_fields(cells, separator) for _, cells in frame.items()]
        rows = pc.binary_join_element_wise(*columns, _text(separator))
        whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
        lines += pc.binary_join(whole, _text("\n")).to_pylist()
    return "\n".join([*lines, ""])
