"""The lines that tell users how their columns were read."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from workbench.arrays import BoolArray, IntArray
from workbench.data.columns import abridge
from workbench.data.reading.values import Values
from workbench.data.table import Column, holds_words
from workbench.notes import Note
from workbench.standalone import is_missing


def by_reason(reasons: Mapping[str, str]) -> str:
    """Such as "a, b (constant); id (identifiers)"."""
    grouped = defaultdict(list)
    for name, reason in reasons.items():
        grouped[reason].append(name)
    return "; ".join(f"{abridge(names)} ({reason})" for reason, names in grouped.items())


def on_values(values: Mapping[str, Values]) -> list[Note]:
    """Columns that were not plain numbers or words."""
    remarks = {name: one.note for name, one in values.items() if one.note}
    return [Note("read_as", f"Read as: {by_reason(remarks)}.", tuple(remarks))] if remarks else []


def on_inputs(inputs: Mapping[str, Column], rows: BoolArray, row_numbers: IntArray) -> list[Note]:
    """The categories, and the gaps within `rows`."""
    worded = [name for name, column in inputs.items() if holds_words(column)]
    notes = [Note("categories", f"Categories: {abridge(worded)}.", tuple(worded))] if worded else []
    lacking, complete = {}, rows
    for name, column in inputs.items():
        if count := np.count_nonzero(gaps := is_missing(column) & rows):
            lacking[name] = f"{name} ({count:,})"
            complete = complete & ~gaps
    if lacking:
        counts = abridge(list(lacking.values()))
        text = f"Missing inputs: {counts}. Complete rows: {complete.sum():,}."
        incomplete = tuple(row_numbers[rows & ~complete].tolist())
        notes.append(Note("missing_inputs", text, tuple(lacking), incomplete))
    return notes
