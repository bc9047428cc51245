"""A table as Parquet bytes, the form in which a study keeps its data."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from workbench.data.table import Table, holds_words, make_table
from workbench.errors import InputError

FORMAT_VERSION = 1
_KEY = b"workbench"
# No column of a Table has a blank name, so this one cannot collide.
_ROW_NUMBERS = " "


def table_to_bytes(table: Table) -> bytes:
    arrays = {
        name: pa.array(column, pa.string() if holds_words(column) else pa.float64())
        for name, column in table.columns.items()
    }
    arrays[_ROW_NUMBERS] = pa.array(table.row_numbers)
    description = json.dumps({"version": FORMAT_VERSION, "dates": sorted(table.dates)})
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(arrays, metadata={_KEY: description}), sink, use_dictionary=False)
    return sink.getvalue().to_pybytes()


def table_from_bytes(data: bytes) -> Table:
    try:
        stored = pq.ParquetFile(pa.BufferReader(data)).read()
        description = json.loads((stored.schema.metadata or {})[_KEY])
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError("The study's stored table is damaged.") from error
    if description["version"] > FORMAT_VERSION:
        raise InputError(
            f"The study's stored table has format {description['version']}, and this workbench "
            f"reads up to {FORMAT_VERSION}. Upgrade bp-workbench."
        )
    columns = {
        name: column.to_numpy()
        for name, column in zip(stored.column_names, stored.columns, strict=True)
    }
    row_numbers = columns.pop(_ROW_NUMBERS)
    return make_table(columns, row_numbers, frozenset(description["dates"]))
