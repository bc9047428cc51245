"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, PasswordError
from python_calamine import SheetTypeEnum as SheetType
from python_calamine import SheetVisibleEnum as Visibility

from workbench.data.columns import abridge, find_column
from workbench.data.reading import grid
from workbench.data.reading.dates import spell_date
from workbench.data.reading.numbers import decimal_mark, is_ambiguous, spell_number
from workbench.data.reading.ods_merges import Merge, ods_merges
from workbench.data.reading.shape import TEXT, filled, kind_of
from workbench.data.reading.source import Source, check_size
from workbench.data.reading.words import clean
from workbench.data.spec import DataSpec
from workbench.documents import DecimalMark
from workbench.errors import InputError
from workbench.spelling import fold

MOST_UNPACKED_BYTES = 10**9
_FEWEST_TABLE_ROWS = 3

Cells = list[list[Any]]


def read_workbook(
    path: Path, spec: DataSpec, expected: Collection[str], usual: DecimalMark | None
) -> Source:
    try:
        _check_unpacked_size(path)
        # Given a file rather than a path, calamine goes by the content and not by the extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [s.name for s in book.sheets_metadata if s.typ == SheetType.WorkSheet]
            name, cells = _choose_sheet(path, book, names, spec, expected)
    except PasswordError as error:
        raise InputError("it is protected by a password. Save a copy without one.") from error
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(f"it cannot be read as a workbook ({error}).") from error
    form = f"sheet {clean(name)}"
    if len(names) > 1:
        form += f"; data.sheet chooses among {abridge(list(map(clean, names)))}"
    written = [cell for row in cells for cell in row if isinstance(cell, str)]
    decimal = spec.decimal or decimal_mark(written)
    if usual and not decimal and any(map(is_ambiguous, written)):
        decimal = usual
    rows = [[_spell(cell, decimal) for cell in row] for row in cells]
    several = len(names) > 1 and spec.sheet is None
    try:
        source = grid.source_from_rows(rows, spec, expected, form, decimal)
    except InputError as error:
        raise InputError(f"{error} This is {form}." if several else str(error)) from error
    return replace(source, one_of_several=several)


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MOST_UNPACKED_BYTES:
            raise InputError(
                f"it unpacks to {size / 1e9:.1f} GB, and the limit for a workbook is "
                f"{MOST_UNPACKED_BYTES / 1e9:g} GB. Save it as CSV or Parquet."
            )


def _choose_sheet(
    path: Path, book: CalamineWorkbook, names: list[str], spec: DataSpec, expected: Collection[str]
) -> tuple[str, Cells]:
    """The stated sheet, else the first with the expected names or a table, else the fullest."""
    if spec.sheet is not None:
        name = find_column(names, spec.sheet, "data.sheet", noun="sheet")
        return name, _cells(path, book, name)
    hidden = {s.name for s in book.sheets_metadata if s.visible != Visibility.Visible}
    wanted, seen = set(map(fold, expected)), []
    for name in [name for name in names if name not in hidden] or names:
        cells = _cells(path, book, name)
        top = [[_spell(cell, None) for cell in row] for row in cells[: grid.top_rows(spec, 1)]]
        table = _holds_table(top, min(2, len(expected) or 2), 1 if expected else _FEWEST_TABLE_ROWS)
        if table and (not wanted or any(wanted <= set(map(fold, row)) for row in top)):
            return name, cells
        seen.append(((table, 0 if table else sum(map(filled, top))), name, cells))
    if not seen:
        raise InputError("it has no worksheet.")
    return max(seen, key=lambda sheet: sheet[0])[1:]


def _holds_table(rows: list[list[str]], width: int, height: int) -> bool:
    """Whether enough rows with numbers share their columns, as scattered jottings do not."""
    numeric = [row for row in rows if any(kind_of(cell) != TEXT for cell in row)]
    counts = Counter(place for row in numeric for place, cell in enumerate(row) if cell)
    shared = [place for place, count in counts.items() if count >= height]
    return sum(filled([row[place] for place in shared]) >= width for row in numeric) >= height


def _cells(path: Path, book: CalamineWorkbook, name: str) -> Cells:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged: Iterable[Merge] = sheet.merged_cell_ranges or ()
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = ods_merges(path, name)
    if sheet.end is None:
        return []
    check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    cells: Cells = sheet.to_python(skip_empty_area=False)
    # A value merged down a column belongs to each of those rows.
    for (top, left), (bottom, right) in merged:
        if left == right < len(cells[0]):
            for row in cells[top + 1 : bottom + 1]:
                if row[left] != "":
                    break  # pandas writes spans in ods that reach into the next group
                row[left] = cells[top][left]
    return cells


def _spell(cell: Any, decimal: DecimalMark | None) -> str:
    """The cell as a CSV file would hold it, so that both go through one reading."""
    if isinstance(cell, float):
        text = spell_number(cell)
        return text.replace(".", ",") if decimal == "comma" else text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return spell_date(cell) if isinstance(cell, datetime) else str(cell)
