"""Numbers as people write them: 1,234.5 and 1.234,5, −3, (3), 5%, $12, 4 kg, 08:30."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

from workbench.documents import DecimalMark

PERCENT, HOURS = "%", "hours"

# Not NFKC, which would turn 10² into 102.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–‒\u00a0\u202f\u2009\u3000’￥", "---    '¥"
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<currency>[$€£¥₹]?) ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)(?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?\d{1,4}))?"
    r"(?P<last_sign>-?)(?: ?(?P<symbol>[%‰$€£¥元℃]|°[CF]?)| (?P<word>[^\W\d][\w/·]{0,7}))?"
)
_DIGITS = re.compile(r"\d+\.?\d*|\.\d+|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
# 1:20 is as often a ratio, so without seconds the hour needs two digits.
_CLOCK = re.compile(r"(\d\d|\d+(?=:\d\d:)):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_SHORT_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")
_LONGEST = 400
_ENOUGH_VOTES = 200


class Number(NamedTuple):
    value: float
    unit: str = ""


def read_number(cell: str, mark: DecimalMark) -> Number | None:
    if len(cell) > _LONGEST:
        return None
    text = cell.translate(_TO_ASCII).removesuffix(";")  # as a row of a MATLAB matrix ends
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    if parts := _NUMBER.fullmatch(text):
        digits = parts["digits"].translate(_SWAP_MARKS) if mark == "comma" else parts["digits"]
        sign = parts["sign"] + parts["inner_sign"] + parts["last_sign"]
        if len(sign) > 1 or not _DIGITS.fullmatch(digits):
            return None
        unit = parts["currency"] + (parts["symbol"] or parts["word"] or "")
        # Moving the exponent keeps 8.2% exactly 0.082, which a division would not.
        exponent = int(parts["exponent"] or 0) - 2 * (unit == PERCENT)
        digits = digits.replace(",", "").replace("'", "").replace(" ", "")
        return Number(float(f"{sign}{digits}e{exponent}"), unit)
    if clock := _CLOCK.fullmatch(text):
        return Number(float(clock[1]) + int(clock[2]) / 60 + float(clock[3] or 0) / 3600, HOURS)
    if infinity := _INFINITY.fullmatch(text):
        return Number(float(f"{infinity[1]}inf"))
    return None


def read_any_number(cell: str) -> Number | None:
    return read_number(cell, "point") or read_number(cell, "comma")


def is_ambiguous(cell: str) -> bool:
    """Whether the cell, like 1,234, is a different number under each decimal mark."""
    point, comma = read_number(cell, "point"), read_number(cell, "comma")
    return point is not None and comma is not None and point != comma


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that most of the cells need, or None if none of them shows one."""
    votes: Counter[DecimalMark] = Counter()
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = read_number(cell, "point"), read_number(cell, "comma")
            if (point is None) != (comma is None):
                votes["comma" if point is None else "point"] += 1
                if votes.total() == _ENOUGH_VOTES:
                    break
    return votes.most_common(1)[0][0] if votes else None


def spell_number(value: float) -> str:
    """The shortest exact spelling: 1 for 1.0."""
    return repr(float(value) + 0.0).removesuffix(".0")


def spell_cell(cell: object, mark: DecimalMark | None) -> str:
    """A value as a text file with that mark would hold it, so that both go through one reading."""
    if isinstance(cell, Real | Decimal) and mark == "comma":
        return str(cell).replace(".", ",")
    return str(cell)


def spell_label(word: str, decimal: DecimalMark | None) -> str:
    """One spelling for values that a sheet and a CSV file write differently: 4.0, TRUE."""
    if word.lower() in ("true", "false"):
        return word.capitalize()
    digits = word.replace(",", ".") if decimal == "comma" else word
    return spell_number(float(digits)) if _SHORT_NUMBER.fullmatch(digits) else word
