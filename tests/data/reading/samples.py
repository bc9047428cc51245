"""Writes small files and reads them back."""

from pathlib import Path

import numpy as np
import openpyxl

from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec

ROWS = [
    [1.5, "red", 10.25],
    [-2.25, "blue", 1200.5],
    [3.0, "red", 30.75],
    [0.125, "blue", 41.5],
    [7.5, "red", 55.25],
    [6.0, "blue", 6.125],
]
NAMES = ["temp", "colour", "y"]
CLEAN = {name: [row[place] for row in ROWS] for place, name in enumerate(NAMES)}


def lines(separator=",", rows=ROWS):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def load(path, reserved=None, **settings):
    spec = DataSpec(path=str(path), **settings)
    return load_datasets([spec], reserved or {})[spec]


def write(text, name="table.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def load_text(text, **settings):
    return load(write(text), **settings)


def write_workbook(sheets, name="book.xlsx", merge=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cells in merge:
        sheet.merge_cells(cells)
    book.save(name)
    return name


def as_lists(columns):
    return {
        name: [None if isinstance(x, float) and np.isnan(x) else x for x in column.tolist()]
        for name, column in columns.items()
    }


def values(dataset):
    return as_lists(dataset.table.columns)


def notes(dataset):
    return "\n".join(note.text for note in dataset.notes)
