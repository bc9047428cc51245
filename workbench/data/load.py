"""From a DataSpec to a Dataset, or to rows to predict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from workbench.arrays import IntArray
from workbench.data.builtin import BUILT_IN, built_in_table
from workbench.data.columns import abridge, find_columns
from workbench.data.spec import DataSpec
from workbench.data.table import Column, Dataset, Table, holds_words, make_table
from workbench.errors import InputError

Kind = Literal["number", "word", "date"]


@dataclass(frozen=True, eq=False)
class Rows:
    frame: pd.DataFrame
    columns: dict[str, Column]
    row_numbers: IntArray
    notes: tuple[str, ...]


def load_datasets(
    specs: Iterable[DataSpec], reserved: tuple[str, ...] = ()
) -> dict[DataSpec, Dataset]:
    return {spec: _load(spec, reserved) for spec in dict.fromkeys(specs)}


def dataset_from_frame(
    frame: pd.DataFrame, spec: DataSpec, name: str = "table", reserved: tuple[str, ...] = ()
) -> Dataset:
    return _settle(make_table(_columns(frame)), spec, name, reserved, False)


def read_rows(spec: DataSpec, wanted: Mapping[str, Kind]) -> Rows:
    return rows_from_frame(_read(spec), wanted)


def rows_from_frame(frame: pd.DataFrame, wanted: Mapping[str, Kind]) -> Rows:
    held = _columns(frame)
    found = find_columns(list(held), wanted, "The model's input")
    columns = {name: held[match] for name, match in zip(wanted, found, strict=True)}
    columns |= {name: _words(columns[name]) for name in wanted if wanted[name] == "word"}
    return Rows(frame, columns, np.arange(1, len(frame) + 1), ())


def _read(spec: DataSpec) -> pd.DataFrame:
    if not Path(str(spec.path)).is_file():
        raise InputError(f"data.path: there is no file {spec.path}.")
    return pd.read_csv(spec.path, float_precision="round_trip")


def _columns(frame: pd.DataFrame) -> dict[str, Column]:
    return {
        str(name): column.to_numpy(float)
        if pd.api.types.is_numeric_dtype(column)
        else column.to_numpy(object, na_value=None)
        for name, column in frame.items()
    }


def _words(column: Column) -> Column:
    if holds_words(column):
        return column
    return np.array([None if np.isnan(x) else f"{x:g}" for x in column], dtype=object)


def _load(spec: DataSpec, reserved: tuple[str, ...]) -> Dataset:
    if spec.path:
        return dataset_from_frame(_read(spec), spec, Path(spec.path).stem, reserved)
    table = built_in_table(spec)
    name = str(spec.name)
    return _settle(table, spec, name, reserved, BUILT_IN[name].task == "classification")


def _settle(
    table: Table, spec: DataSpec, name: str, reserved: tuple[str, ...], classes: bool
) -> Dataset:
    names = list(table.columns)
    out = find_columns(names, spec.ignore, "data.ignore")
    out += find_columns(names, reserved, "split.column")
    free = [column for column in names if column not in out]
    targets = find_columns(names, spec.target, "data.target") or (free[-1],)
    inputs = find_columns(names, spec.inputs, "data.inputs") or tuple(
        column for column in free if column not in targets
    )
    classes = classes or holds_words(table.columns[targets[0]])
    task = spec.task or ("classification" if classes else "regression")
    if task == "classification":
        table = make_table(table.columns | {targets[0]: _words(table.columns[targets[0]])})
    note = f"{name}: {len(table)} rows; {abridge(inputs)} → {abridge(targets)} ({task})."
    return Dataset(name, table, inputs, targets, task, (note,))
