"""Finding the column names and the first data row among a file's top rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile, zip_longest

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.reading.blocks import check_orientation, side_columns
from workbench.data.reading.numbers import read_any_number
from workbench.data.reading.shape import Row, Shape, filled, is_comment
from workbench.data.reading.source import rows_left_out
from workbench.data.reading.words import Missing, quote
from workbench.data.spec import DataSpec
from workbench.errors import InputError
from workbench.notes import Note
from workbench.spelling import fold

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–—=:_ ]+|\S*[/%‰°·]\S*( ?[cf])?|units?:?|单位"
    r"|[kmcnμ]?(m[23]?|g|s|l|pa|w|wh|j|n|v|a|hz|mol)|gpa|k|h|d|t|min|sec|bar|psi|rpm|ppm|ppb|db"
    r"|deg ?[cf]?|days?|years?|usd|eur|[$€£¥]|万?[元吨人]|[年天度米克个]|千克|小时|分钟"
)
_NO_UNIT = re.compile(r"[-–—=:_/ ]*|units?:?|单位", re.IGNORECASE)
_LONGEST_UNIT = 12
_MOST_HEADER_ROWS = 4
_LARGEST = 1e300  # whose differences cannot overflow
_FEWEST_NUMBERED, _SURELY_NUMBERED = 3, 5


@dataclass(frozen=True)
class GridLayout:
    headings: list[str]  # empty when no row holds names
    start: int  # the index of the first data row
    shape: Shape
    notes: tuple[Note, ...]
    units: list[str]  # one for each heading, or none
    aside: frozenset[int]  # the columns of a second table


def find_layout(rows: Sequence[Row], spec: DataSpec, expected: Collection[str]) -> GridLayout:
    """`rows` hold clean cells. A row that has all the `expected` names is the header."""
    if not any(map(any, rows)):
        raise InputError("it is empty.")
    missing = Missing(spec.missing)
    header = _stated_header(rows, spec.header, expected)
    whole, aside = rows, side_columns(rows)
    rows = [["" if k in aside else cell for k, cell in enumerate(row)] for row in rows]
    top = header or 0
    shape = Shape(rows[top:], missing)
    first = top + shape.first_full
    if spec.header == 0:
        start = _extend_upward(rows, first, shape)
    elif header is not None:
        start = _first_data_row(rows, header + 1, shape)
    elif _is_heading(rows, first, shape):
        start = _first_data_row(rows, first + 1, shape)
    else:
        start = _extend_upward(rows, first, shape)
    if spec.header is None and header is None:
        header, headings = _choose_names(rows, start, shape)
    else:
        headings = [] if header is None else list(rows[header])
    if header is not None and aside:
        pairs = zip_longest(headings, whole[header], fillvalue="")
        headings = [own if k in aside else name for k, (name, own) in enumerate(pairs)]
    if header is None and spec.header is None and spec.variables is None and not expected:
        check_orientation(rows[start:])
    units = [] if header is None else _units(rows, header, start)
    return GridLayout(headings, start, shape, _notes(rows, header, start, shape), units, aside)


def _stated_header(
    rows: Sequence[Row], number: int | None, expected: Collection[str]
) -> int | None:
    if number is None:
        wanted = set(map(fold, expected))
        found = (i for i, row in enumerate(rows) if wanted and _has_names(row, wanted))
        return next(found, None)
    if number > len(rows) or (number and not any(rows[number - 1])):
        raise InputError(f"data.header names row {number}, which is empty.")
    return number - 1 if number else None


def _has_names(row: Row, wanted: set[str]) -> bool:
    return len(row) >= len(wanted) and not is_comment(row) and wanted <= set(map(fold, row))


def _first_data_row(rows: Sequence[Row], begin: int, shape: Shape) -> int:
    """Past the units and other lower rows of a header. Anything longer is data with a fault."""
    below = [index for index in range(begin, len(rows)) if any(rows[index])]
    if not below:
        raise InputError("it has column names but no rows of data.")
    plain = [index for index in below if not is_comment(rows[index])][:_MOST_HEADER_ROWS]
    return next((i for i in plain if shape.is_data(rows[i])), below[0])


def _extend_upward(rows: Sequence[Row], start: int, shape: Shape) -> int:
    """Data rows with empty cells may come before the first full one."""
    for index in reversed(range(start)):
        row = rows[index]
        if not any(row):
            continue
        lone = filled(row) == 1 and (shape.width > 2 or not shape.values(row))
        if lone or shape.labels(row) or not shape.is_data(row) or _is_heading(rows, index, shape):
            break
        start = index
    return start


def _is_heading(rows: Sequence[Row], index: int, shape: Shape) -> bool:
    row = rows[index]
    values, labels = shape.values(row), shape.labels(row)
    if not values:
        return bool(labels) or not shape.repeats_words(row)
    if len(labels) > len(values):
        return True
    numbers = _numbers(list(values.values()))
    steps = np.diff(numbers)
    in_order = bool((steps > 0).all() or (steps < 0).all())
    if labels:
        if in_order or (numbers % 1 == 0).all():
            return True
        raise _unclear(index, f"holds both numbers and {quote(labels[0])}")
    if len(values) < _FEWEST_NUMBERED or not in_order:
        return False
    below = [found for other in shape.below if other is not row and (found := shape.values(other))]
    table = np.array([_numbers([found.get(column, "") for column in values]) for found in below])
    if len(table) < _FEWEST_NUMBERED:
        return False
    if numbers[0] in (0, 1) and (steps == 1).all() and not (table % 1 == 0).all(axis=1).any():
        if len(values) < _SURELY_NUMBERED:
            raise _unclear(index, "counts up as column numbers do")
        return True
    # Wavelengths or years: far from every value beneath them.
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    return bool(np.mean(np.maximum(low - numbers, numbers - high) > 3 * (high - low)) > 0.8)


def _numbers(cells: Sequence[str]) -> FloatArray:
    values = np.array([n.value if (n := read_any_number(cell)) else np.nan for cell in cells])
    return np.where(np.abs(values) > _LARGEST, np.nan, values)


def _unclear(index: int, reason: str) -> InputError:
    return InputError(
        f"row {index + 1} {reason}, so it could be names or data. Set data.header={index + 1} "
        "if it holds the column names, or data.header=0 if no row does."
    )


def _choose_names(rows: Sequence[Row], start: int, shape: Shape) -> tuple[int | None, list[str]]:
    """The lowest row above the data that is not units, completed from the rows above it."""
    width = shape.width
    above = [index for index in reversed(range(start)) if any(rows[index])]
    block = takewhile(lambda index: any(rows[index]), range(above[0], -1, -1)) if above else ()
    header_rows = {index: _uncommented(rows[index], width) for index in block}
    candidates = [
        index
        for index, row in header_rows.items()
        if len(row) >= width or (len(row) == width - 1 and not any(map(read_any_number, row)))
        if filled(row) >= min(2, width)
    ]
    candidates.sort(key=lambda index: (_is_units(rows, index), is_comment(rows[index])))
    if not candidates:
        return None, []
    header = candidates[0]
    names = header_rows[header]
    if header - 1 in candidates and not is_comment(rows[header - 1]):
        upper = header_rows[header - 1]
        if _distinct(names) < len(names):
            if _distinct(upper) >= width > _distinct(names):
                return header - 1, upper
            names = _merged(upper, names)
    return (header, names) if 2 * filled(names) > width else (None, [])


def _uncommented(row: Row, width: int) -> list[str]:
    """The names in a line like `# x,y,z`; nothing for a comment of another length."""
    if not is_comment(row):
        return list(row)
    return [re.sub(r"^# (?!of )", "", row[0]), *row[1:]] if filled(row) >= width else []


def _merged(upper: Row, lower: Row) -> list[str]:
    """A cell merged over both rows names its column; a group's name tells repeated names apart."""
    width = max(len(upper), len(lower))
    upper, lower = ([*row, *[""] * (width - len(row))] for row in (upper, lower))
    groups = accumulate(upper, _latest)
    repeats = Counter(lower)
    return [
        top if not name else f"{group} {name}".strip() if repeats[name] > 1 else name
        for top, group, name in zip(upper, groups, lower, strict=True)
    ]


def _latest(group: str, cell: str) -> str:
    return cell or group


def _distinct(row: Row) -> int:
    return len(set(row) - {""})


def _is_units(rows: Sequence[Row], index: int) -> bool:
    # A name that is merged down into the row of units is no unit.
    above = set(rows[index - 1]) if index else set()
    cells = [cell for cell in rows[index] if cell and cell not in above]
    if any(map(read_any_number, set(cells) - {"1"})):
        return False
    return 2 * sum(_UNIT.fullmatch(fold(cell)) is not None for cell in cells) > len(cells)


def _units(rows: Sequence[Row], header: int, start: int) -> list[str]:
    """From between the names and the data. A row of short cells may hold units that are rare."""
    between = [i for i in range(header + 1, start) if any(map(_unit_in, rows[i]))]
    found = [i for i in between if _is_units(rows, i)] or [
        i for i in between if not is_comment(rows[i]) and max(map(len, rows[i])) <= _LONGEST_UNIT
    ]
    pairs = zip(rows[header], rows[found[0]], strict=False) if found else ()
    return ["" if cell == name else _unit_in(cell) for name, cell in pairs]


def _unit_in(cell: str) -> str:
    bare = re.sub(r"^[(\[（]([^()\[\]]*)[)\]）]$", r"\1", cell.removeprefix("#").strip()).strip()
    return "" if _NO_UNIT.fullmatch(bare) else bare


def _notes(rows: Sequence[Row], header: int | None, start: int, shape: Shape) -> tuple[Note, ...]:
    notes = []
    if header is None:
        text = "No row holds names, so the columns are column1, column2, … (data.header)."
        notes.append(Note("header", text))
    elif header > 0 or shape.values(rows[header]):
        text = f"The names are on row {header + 1} (data.header)."
        notes.append(Note("header", text, rows=(header + 1,)))
    skipped = np.array([index for index in range(start) if index != header and any(rows[index])])
    over = skipped < (start if header is None else header)
    for part, reason in (skipped[over], "above the table"), (skipped[~over], "units or remarks"):
        if len(part):
            notes.append(rows_left_out(part + 1, reason))
    return tuple(notes)
