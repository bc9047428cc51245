"""Sheets that hold more than one block of cells: side by side, or one above another."""

from collections.abc import Sequence
from itertools import groupby, pairwise, zip_longest

import numpy as np

from workbench.data.columns import abridge
from workbench.data.reading.numbers import read_any_number
from workbench.data.reading.shape import TEXT, Row, filled, kind_of
from workbench.errors import InputError

_FEWEST_SAMPLES = 3
_ALIKE = 0.25  # of a row's spread against a column's, where each row is one variable


def side_columns(rows: Sequence[Row]) -> frozenset[int]:
    """The columns of any short table that an empty column parts from the main one."""
    columns = list(zip_longest(*rows, fillvalue=""))
    runs = groupby(range(len(columns)), lambda place: any(columns[place]))
    blocks = [list(places) for used, places in runs if used]
    heights = [max(filled(columns[place]) for place in block) for block in blocks]
    tallest = max(heights, default=0)
    return frozenset(
        place
        for block, height in zip(blocks, heights, strict=True)
        if len(block) > 1 and 2 * height <= tallest
        for place in block
    )


def joined_blocks(rows: Sequence[Row]) -> Sequence[Row]:
    """With variables in rows: if blocks repeat the same names, one long row for each name."""
    blocks = _repeated_blocks(rows)
    if not blocks:
        return rows
    joined = [[row[0]] for row in blocks[0]]
    for block in blocks:
        samples = [cells for cells in zip_longest(*block, fillvalue="") if any(cells)][1:]
        for long, cells in zip(joined, zip(*samples, strict=True), strict=True):
            long.extend(cells)
    return joined


def _repeated_blocks(rows: Sequence[Row]) -> list[list[Row]]:
    """From the first column in use, and without the titles between them."""
    full = [row for row in rows if filled(row) > 1]
    margin = min((next(k for k, cell in enumerate(row) if cell) for row in full), default=0)
    full = [row[margin:] for row in full]
    names = list(dict.fromkeys(row[0] for row in full))
    if not 1 < len(names) < len(full) or not all(n and kind_of(n) == TEXT for n in names):
        return []
    if [row[0] for row in full] != names * (len(full) // len(names)):
        return []
    return [full[top:end] for top, end in pairwise(range(0, len(full) + 1, len(names)))]


def check_orientation(rows: Sequence[Row]) -> None:
    """For rows under no names: words down the first column may name variables, not samples."""
    blocks = _repeated_blocks(rows)
    block = blocks[0] if blocks else [row for row in rows if filled(row) > 1]
    names = [row[0] for row in block]
    if len(set(names)) < max(len(names), 2) or any(kind_of(name) != TEXT for name in names):
        return
    samples = [cells for cells in zip_longest(*block, fillvalue="") if all(cells)][1:]
    numbers = [[read_any_number(cell) for cell in cells] for cells in samples]
    table = np.array([[n.value for n in found if n] for found in numbers if all(found)])
    if len(table) < _FEWEST_SAMPLES:
        return
    parted = sum(not any(below) and any(above) for above, below in pairwise(rows))
    with np.errstate(all="ignore"):
        alike = np.median(np.ptp(table, axis=0)) < _ALIKE * np.median(np.ptp(table, axis=1))
    if (parted >= len(blocks) - 1 or alike) if blocks else (alike and len(table) > len(names)):
        stacked = f", in {len(blocks)} stacked blocks" if blocks else ""
        raise InputError(
            f"its first column holds {abridge(names)}{stacked}, so each row may be a variable. "
            "Set data.variables=rows if so, or data.variables=columns if each row is a sample."
        )


def repeated_names(headings: Sequence[str]) -> tuple[str, ...]:
    """The names, if the row holds the same several again and again, as tables side by side do."""
    used = tuple(filter(None, headings))
    names = tuple(dict.fromkeys(used))
    return names if 1 < len(names) < len(used) and used == names * (len(used) // len(names)) else ()
