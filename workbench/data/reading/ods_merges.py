"""The cells that an ods sheet merges downwards, which calamine does not report."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The 0-based row and column of a range's first cell, and of its last.
Merge = tuple[tuple[int, int], tuple[int, int]]


def ods_merges(path: Path, sheet: str) -> Iterator[Merge]:
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"number-rows-spanned" not in content:
        return
    top, current = 0, None
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            top, current = 0, element.get(f"{_TABLE}name")
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            if current == sheet:
                yield from _merges_in_row(element, top)
            top += _number(element, "rows-repeated")
            element.clear()


def _merges_in_row(row: Element, top: int) -> Iterator[Merge]:
    left = 0
    for cell in row:
        if (height := _number(cell, "rows-spanned")) > 1:
            yield (top, left), (top + height - 1, left + _number(cell, "columns-spanned") - 1)
        left += _number(cell, "columns-repeated")


def _number(element: Element, of: str) -> int:
    count = element.get(f"{_TABLE}number-{of}", "")
    return max(1, int(count)) if count.isdecimal() else 1  # pandas writes 0 for 1
