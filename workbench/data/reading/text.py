"""CSV, TSV and other delimited text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.data.reading import grid
from workbench.data.reading.junk import blank_rows, drop_junk
from workbench.data.reading.layout import find_layout
from workbench.data.reading.numbers import decimal_mark, is_ambiguous
from workbench.data.reading.shape import TEXT, Row, filled, is_comment, kind_of
from workbench.data.reading.source import Source, check_size
from workbench.data.reading.words import quote
from workbench.data.spec import DataSpec
from workbench.documents import DecimalMark
from workbench.errors import InputError

_SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 "
    "cp1250 cp1251 cp1252 gb18030 big5 cp932 cp949"
)
_SAMPLE_BYTES = 1_000_000
_SNIFFED_LINES = 60
_SNIFFED_CHARACTERS = 5_000
_PADDED = re.compile(r"[,;\t|][,;]$")


def read_text(
    path: Path, spec: DataSpec, expected: Collection[str], mark: DecimalMark | None
) -> Source:
    encoding = _encoding(path, spec.encoding)
    try:
        return _read(path, encoding, spec, expected, mark)
    except UnicodeError as error:
        raise InputError(
            f"it is not {encoding} text throughout. Name its encoding with data.encoding, "
            "such as gbk or cp1252."
        ) from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"it cannot be split into cells; look for a quote that is not closed ({error})."
        ) from error


def _encoding(path: Path, stated: str | None) -> str:
    with path.open("rb") as file:
        # Runs of numbers say nothing about the language, and drown the few words that do.
        words = re.sub(rb"[\d.,;\s\x1a+-]{4,}", b" ", file.read(_SAMPLE_BYTES))
    name = stated or chardet.detect(words, include_encodings=_ENCODINGS.split())["encoding"]
    if name is None:
        raise InputError("it is not text, a workbook, a Parquet file or a MATLAB file.")
    try:
        "".encode(name)
        codec = codecs.lookup(name).name
    except LookupError as error:
        raise InputError(f"data.encoding names no known encoding: {name}.") from error
    return "utf-8" if codec == "ascii" else codec


def _read(
    path: Path, encoding: str, spec: DataSpec, expected: Collection[str], mark: DecimalMark | None
) -> Source:
    text = path.read_text(encoding)
    lines = list(islice(_opened(text), grid.top_rows(spec, 1)))
    if re.match(r"\s*(<(!doctype|html|\?xml|table)|\[?\s*\{\s*\")", "".join(lines[:3]), re.I):
        raise InputError("it holds HTML, XML or JSON. Save the table as CSV or xlsx.")
    separator = _separator(lines, spec.separator)
    if any(_PADDED.search(line) for line in lines):
        text = _unpadded(text, separator)
    width = max(map(len, _split(lines[-_SNIFFED_LINES::5], separator)), default=0)
    count = None if spec.variables == "rows" else grid.top_rows(spec, width)
    rows = list(islice(_split(_opened(text), separator), count))
    check_size(len(rows), max(map(len, rows), default=0))
    if rows and lines[0].lower().startswith("sep="):
        rows[0] = []
    rows = grid.cleaned(rows)
    decimal = spec.decimal or _decimal(grid.end_cells(rows), separator, mark)
    named = {character: name for name, character in _SEPARATORS.items()}.get(separator, separator)
    form = f"{encoding} text" + (f", {named}-separated" if width > 1 else "")
    if spec.variables == "rows":
        return grid.source_from_rows(rows, spec, expected, form, decimal)

    layout = find_layout(rows, spec, expected)
    data = [row for row in rows[layout.start :] if any(row)]
    usual = Counter(map(len, data)).most_common(1)[0][0]
    if separator == "," and not layout.headings and spec.header is None:
        _check_for_decimal_commas(rows[: layout.start], data, usual)
    if _has_row_names(layout.headings, data, usual, separator, lines[0]):
        layout = replace(layout, headings=["", *layout.headings])
    width = len(layout.headings) or usual
    read = partial(
        pd.read_csv,
        sep=r"\s+" if separator == " " else separator,
        header=None,
        skiprows=layout.start,
        skip_blank_lines=False,
        skipinitialspace=any(f"{separator} " in line for line in lines),
        keep_default_na=False,
    )
    columns = _read_cells(read, text, max(width, *map(len, data)))
    source = grid.source_from_columns(columns, layout, form, decimal)
    source = drop_junk(source, layout.shape, predicting=bool(expected))
    _check_row_lengths(source, width, separator)
    return replace(source, separator=separator)


def _opened(text: str) -> io.TextIOWrapper:
    """A quarter of the memory that StringIO takes."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _unpadded(text: str, separator: str) -> str:
    """A spreadsheet that expected another separator pads each line with that one when it saves."""
    others = ",;".replace(separator, "")
    return "\n".join(line.rstrip(others) for line in text.split("\n"))


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
        rows = csv.reader(lines, delimiter=" ", skipinitialspace=True)
        # A comment's mark is not a cell of its own.
        return ([f"# {r[1]}", *r[2:]] if r[1:] and r[0] in ("#", "%", "//") else r for r in rows)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: Sequence[str], stated: str | None) -> str:
    if stated:
        separator = _SEPARATORS.get(stated.lower(), stated.replace("\\t", "\t"))
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise InputError(
                f"data.separator needs one ASCII character or one of {', '.join(_SEPARATORS)}; "
                f"found {stated}."
            )
        return separator
    if lines and (declared := re.match(r"sep=([\t -~])", lines[0], re.IGNORECASE)):
        return declared[1]
    sample = [line for line in lines if line.strip() and not is_comment([line])]
    sample = sample[-_SNIFFED_LINES:]
    return max(_SEPARATORS.values(), key=lambda separator: _fitness(sample, separator))


def _fitness(lines: Sequence[str], separator: str) -> float:
    """The share of rows that come out equally long, plus the share of cells that are values."""
    starts = (_unpadded(line[:_SNIFFED_CHARACTERS], separator) for line in lines)
    rows = list(_split(starts, separator))
    if not rows:
        return 0
    length, count = Counter(map(len, rows)).most_common(1)[0]
    cells = [cell.strip() for cell in grid.end_cells([row for row in rows if len(row) == length])]
    values = sum(kind_of(cell) != TEXT for cell in cells) / max(1, filled(cells))
    if length == 1:
        return 0.2 + values if max(map(len, rows)) == 1 else 0
    cut_short = max(map(len, lines)) > _SNIFFED_CHARACTERS
    fitness = (1 if cut_short else count / len(rows)) + values
    if separator != " " or not any(" " in line for line in lines):
        return fitness
    # Spaces also occur inside cells, so they must do clearly better, or explain every comma.
    commas = [kind_of(cell) != TEXT for cell in cells if "," in cell]
    return fitness + (0.25 if commas and all(commas) else -0.25)


def _decimal(cells: Sequence[str], separator: str, usual: DecimalMark | None) -> DecimalMark | None:
    if mark := decimal_mark(cells):
        return mark
    if usual == "comma":
        return None if separator == "," else usual
    # Semicolons usually come with decimal commas, where 1.234 is over a thousand.
    doubted = (cell for cell in cells if (usual is None or "," in cell) and is_ambiguous(cell))
    if separator == ";" and (cell := next(doubted, None)):
        raise InputError(
            f"{quote(cell)} could hold a decimal mark or a thousands mark. "
            "Set data.decimal to point or comma."
        )
    return usual


def _check_for_decimal_commas(above: Sequence[Row], data: Sequence[Row], length: int) -> None:
    """Between commas, each decimal comma adds a cell, and the names then pass for a title."""
    names = filled(above[-1]) if above and not is_comment(above[-1]) else 0
    whole = not any(re.search(r"\d\.\d", cell) for row in data for cell in row)
    if whole and 1 < names < length <= 2 * names:
        raise InputError(
            f"row {len(above)} has {names} names, but the rows below have {length} cells. If the "
            "numbers hold decimal commas, save the table with semicolons between the cells; if "
            "that row is a title, set data.header=0."
        )


def _has_row_names(
    headings: Row, data: Sequence[Row], length: int, separator: str, first_line: str
) -> bool:
    """R and pandas print a header one name short: the first column holds the rows' own names."""
    if not headings or length != len(headings) + 1 or not all(row[-1] for row in data):
        return False
    firsts = {row[0] for row in data if not re.search(r"\d[.,]\d", row[0])}
    # Between commas, one cell too many is more likely a decimal comma. R quotes its names.
    return len(firsts) == len(data) and (separator != "," or first_line.startswith('"'))


def _read_cells(read: Callable[..., pd.DataFrame], text: str, width: int) -> list[pa.ChunkedArray]:
    """Every cell from the first data row on, as text. Short rows are filled with empty cells."""
    check_size(1, width)
    try:
        frame = read(
            _opened(text), names=range(width), dtype=pd.ArrowDtype(pa.string()), na_values=[""]
        )
    except pd.errors.ParserError as error:
        # A longer row may be a remark, or end in empty cells: that is judged once it is read.
        if longer := re.search(r"Expected \d+ fields in line \d+, saw (\d+)", str(error)):
            return _read_cells(read, text, max(int(longer[1]), 2 * width))
        raise
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).columns


def _check_row_lengths(source: Source, width: int, separator: str) -> None:
    """In a row of the wrong length, values may have slid into other columns."""
    if len(source.columns) > width and (long := ~blank_rows(source.columns[width:])).any():
        raise InputError(
            f"row {source.row_numbers[long][0]} has more cells than the table's {width}. "
            "Put quotes around a cell that holds the separator, or set data.separator or "
            "data.header."
        )
    if separator == " ":
        short = blank_rows(source.columns[width - 1 : width])
        # The last rows may lack their last cell: they are the ones to predict.
        short[np.flatnonzero(~short).max(initial=len(short) * short.all() - 1) + 1 :] = False
        if width > 1:
            short |= blank_rows(source.columns[width - 2 : width - 1])
        if short.any():
            raise InputError(
                f"row {source.row_numbers[short][0]} has fewer cells than the table's {width}, and "
                "spaces do not show which is missing. Write ? for a missing value, and put quotes "
                "around a name that holds a space."
            )
