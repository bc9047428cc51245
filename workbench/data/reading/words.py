"""Text cells: their clean spelling, and the ones that stand for a missing value."""

import re
import unicodedata
from collections.abc import Iterable

from workbench.spelling import fold

_ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
# Among words only these exact spellings are missing: Na is sodium, and None or - may be a level.
_ALWAYS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT"}
).union(_ERROR_CELLS)
_AMONG_NUMBERS = frozenset(map(fold, _ALWAYS)).union(
    {"-", "--", "---", "–", "—", "——", ".", "/", "\\n", "none", "missing", "n.a.", "-nan"}
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff]")
_LONGEST_QUOTED = 40


def clean(cell: str) -> str:
    """The cell without control codes and stray spaces."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def quote(cell: str) -> str:
    text = clean(cell)
    return f'"{text if len(text) <= _LONGEST_QUOTED else text[:_LONGEST_QUOTED] + "…"}"'


class Missing:
    """The usual spellings of a missing value, and the user's own (`data.missing`)."""

    def __init__(self, codes: Iterable[str]) -> None:
        self.codes = frozenset(fold(str(code)) for code in codes)
        self._among_numbers = _AMONG_NUMBERS | self.codes
        self.spellings = sorted(_ALWAYS | self._among_numbers)

    def among_words(self, cell: str) -> bool:
        return cell in _ALWAYS or fold(cell) in self.codes

    def among_numbers(self, cell: str) -> bool:
        return fold(cell) in self._among_numbers
