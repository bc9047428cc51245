"""Text cells: their clean spelling, and the ones that stand for a missing value."""

import re
import unicodedata
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from workbench.data.reading.cells import map_cells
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
_CLEAN_ASCII = r"^[!-~]+( [!-~]+)*$"


def clean(cell: str) -> str:
    """The cell without control codes and stray spaces."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def clean_cells(cells: pa.Array) -> pa.Array:
    return map_cells(clean, cells, _CLEAN_ASCII)


def fold_cells(cells: pa.Array) -> pa.Array:
    return map_cells(fold, pc.ascii_lower(cells), _CLEAN_ASCII)


def quote(cell: str) -> str:
    text = clean(cell)
    return f'"{text if len(text) <= _LONGEST_QUOTED else text[:_LONGEST_QUOTED] + "…"}"'


class Missing:
    """The usual spellings of a missing value, and the user's own (`data.missing`)."""

    def __init__(self, codes: Iterable[str]) -> None:
        self.codes = frozenset(fold(str(code)) for code in codes)
        self._among_numbers = _AMONG_NUMBERS | self.codes
        self.spellings = sorted(_ALWAYS | self._among_numbers)

    def among_words(self, cells: pa.Array) -> pa.Array:
        absent = pc.is_in(cells, pa.array(_ALWAYS))
        if self.codes:
            return pc.or_(absent, pc.is_in(fold_cells(cells), pa.array(self.codes)))
        return absent

    def holding_values(self, cells: pa.Array) -> pa.Array:
        """The cells that are not missing `among_numbers`."""
        return pc.invert(pc.is_in(fold_cells(cells), pa.array(self._among_numbers)))

    def among_numbers(self, cell: str) -> bool:
        return fold(cell) in self._among_numbers
