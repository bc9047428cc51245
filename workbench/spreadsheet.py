"""CSV text that is safe to open in a spreadsheet."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"\s*[=+\-@]|[\t\r]"
# Signed numbers in any country's spelling, and a lone dash, run nothing.
_HARMLESS = r" *[+\-]+[\d.,]*(?:[eE][+\-]?\d+)? *%? *"


def _inert(cells: "pd.Series") -> "pd.Series":
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("str")
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text


def csv_text(frame: "pd.DataFrame", *, separator: str = ",", header: bool = True) -> str:
    """The frame without its index. A cell or name that would run as a formula gets a leading '."""
    names = _inert(frame.columns.to_series().astype("str")).tolist()
    safe = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
    for position in safe:
        safe[position] = _inert(safe[position])
    return safe.to_csv(index=False, sep=separator, header=header and names, lineterminator="\n")
