"""From a DataSpec to a Dataset, or to rows to predict."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd

from workbench.arrays import IntArray
from workbench.data import column_notes
from workbench.data.builtin import built_in_columns, built_in_task
from workbench.data.columns import abridge, counted, index_names, look_up
from workbench.data.reading.content import Content, content_of_columns, read_content
from workbench.data.reading.conventions import Conventions
from workbench.data.reading.files import read_file
from workbench.data.reading.frames import source_from_frame
from workbench.data.reading.source import Source
from workbench.data.reading.values import NOTHING_LEARNT, ColumnReader, Values
from workbench.data.roles import Reserved, settle_roles
from workbench.data.spec import DataSpec
from workbench.data.table import Column, Dataset
from workbench.documents import DecimalMark, Kind
from workbench.errors import InputError
from workbench.notes import Note
from workbench.spelling import suggest

_NOTHING: Reserved = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to predict."""

    frame: pd.DataFrame  # every column, as the user wrote it
    columns: dict[str, Column]  # the wanted ones, under the model's names
    row_numbers: IntArray
    notes: tuple[Note, ...]
    decimal: DecimalMark | None = None  # of the text in `frame`
    separator: str = ""  # of a text file
    optional: dict[str, Values] = field(default_factory=dict)  # those that the table has


def load_datasets(
    specs: Iterable[DataSpec], reserved: Reserved = _NOTHING, forecast: bool = False
) -> dict[DataSpec, Dataset]:
    """Each table is read once. A `reserved` column is neither an input nor a target."""
    contents: dict[DataSpec, Content] = {}
    datasets = {}
    for spec in dict.fromkeys(specs):
        reading = replace(spec, target=(), inputs=(), ignore=(), categorical=(), task=None)
        if spec.path:
            with _about(spec.path):
                if reading not in contents:
                    contents[reading] = read_content(read_file(spec), spec, from_file=True)
                datasets[spec] = settle_roles(
                    contents[reading], spec, Path(spec.path).stem, reserved, forecast
                )
        else:
            if reading not in contents:
                contents[reading] = content_of_columns(built_in_columns(spec))
            settled = replace(spec, task=spec.task or built_in_task(spec))
            with _about(str(spec.name)):
                datasets[spec] = settle_roles(
                    contents[reading], settled, str(spec.name), reserved, forecast
                )
    return datasets


def dataset_from_frame(
    frame: pd.DataFrame,
    spec: DataSpec,
    name: str = "table",
    reserved: Reserved = _NOTHING,
    forecast: bool = False,
) -> Dataset:
    """The table keeps every row of the frame, in order."""
    with _about(name):
        content = read_content(source_from_frame(frame), spec, from_file=False)
        return settle_roles(content, spec, name, reserved, forecast)


def read_rows(
    spec: DataSpec,
    wanted: Mapping[str, Kind],
    optional: Mapping[str, Kind] | None = None,
    learnt: Conventions = NOTHING_LEARNT,
) -> Rows:
    """`optional` columns are read too, where the table names them."""
    with _about(str(spec.path)):
        source = read_file(
            replace(spec, missing=(*spec.missing, *learnt.missing)), wanted, learnt.decimal
        )
        reader = ColumnReader(source, spec, learnt)
        rows = _rows(source, source.frame(), reader, wanted)
        return replace(rows, optional=_optional(source, reader, wanted, optional or {}))


def rows_from_frame(
    frame: pd.DataFrame, wanted: Mapping[str, Kind], learnt: Conventions = NOTHING_LEARNT
) -> Rows:
    with _about("table"):
        source = source_from_frame(frame, learnt.decimal)
        return _rows(source, frame, ColumnReader(source, DataSpec(), learnt), wanted)


@contextmanager
def _about(table: str) -> Iterator[None]:
    """Opens each message with the table's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{table}: {error}") from error


def _rows(
    source: Source, frame: pd.DataFrame, reader: ColumnReader, wanted: Mapping[str, Kind]
) -> Rows:
    count = len(source.row_numbers)
    if count == 0:
        raise InputError("it has no rows of data.")
    places, matching = _match(source, list(wanted))
    read = list(map(reader.read, wanted, places, wanted.values()))
    values = dict(zip(wanted, read, strict=True))
    if fault := next((one.fault for one in read if one.fault), None):
        raise InputError(fault)
    columns = {name: one.column for name, one in values.items()}
    commas = ", decimal commas" if source.decimal == "comma" else ""
    form = f" ({source.form}{commas})" if source.form else ""
    said = (
        Note("summary", f"Read {counted(count, 'row')}{form}{matching}."),
        *source.notes,
        *column_notes.on_values(values),
        *column_notes.on_inputs(columns, np.ones(count, dtype=bool), source.row_numbers),
    )
    return Rows(frame, columns, source.row_numbers, said, source.decimal, source.separator)


def _optional(
    source: Source, reader: ColumnReader, wanted: Mapping[str, Kind], optional: Mapping[str, Kind]
) -> dict[str, Values]:
    if not any(source.headings) or source.names_made_up:
        return {}
    names = source.names()
    known = index_names(names)
    taken = {look_up(known, name) for name in wanted}
    return {
        name: reader.read(name, names.index(found), kind)
        for name, kind in optional.items()
        if (found := look_up(known, name)) is not None and found not in taken
    }


def _match(source: Source, wanted: list[str]) -> tuple[list[int], str]:
    """Where each wanted column is, and a remark if it was not found by name."""
    names = source.names()
    nameless = not any(source.headings) or source.names_made_up
    known = index_names(names)
    found = [look_up(known, name) for name in wanted]
    if None not in found and len(set(found)) == len(found):
        places = {name: place for place, name in enumerate(names)}
        return [places[str(name)] for name in found], ""
    filled = [i for i, column in enumerate(source.columns) if column.null_count < len(column)]
    for in_order in list(range(len(names))), filled:
        if nameless and len(in_order) == len(wanted):
            return in_order, f", taking the columns in order as {abridge(wanted)}"
    if nameless:
        raise InputError(
            f"it has {counted(len(names), 'column')} without names, and the model takes "
            f"{len(wanted):,}: {abridge(wanted)}. Add a row of names, or keep only those columns."
        )
    lacking = [name for name, match in zip(wanted, found, strict=True) if match is None]
    lacking = lacking or [name for name in wanted if name not in names]
    spare = [name for name in names if name not in set(found)]
    hint = suggest(lacking[0], spare) if spare else ""
    hint = f" {hint}" if hint.endswith("?") else f" It has {abridge(names)}."
    raise InputError(f"it has no column named {abridge(lacking)}, which the model needs.{hint}")
