"""Tables whose columns are already typed: DataFrames and Parquet files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.data.reading.numbers import spell_cell
from workbench.data.reading.source import Source, check_size
from workbench.documents import DecimalMark
from workbench.errors import InputError


def source_from_frame(frame: pd.DataFrame, usual: DecimalMark | None = None) -> Source:
    """`usual` is the decimal mark of cells that hold text."""
    check_size(*frame.shape)
    numbered = isinstance(frame.columns, pd.RangeIndex)
    source = Source(
        ["" if numbered else str(name) for name in frame.columns],
        [_cells(column, usual) for _, column in frame.items()],
        np.arange(1, len(frame) + 1),
        decimal=usual or "point",
    )
    categorical = (
        name
        for name, kind in zip(source.names(), frame.dtypes, strict=True)
        if isinstance(kind, pd.CategoricalDtype)
    )
    return replace(source, categorical=tuple(categorical))


def with_index_of_times(frame: pd.DataFrame, name: str = "time") -> pd.DataFrame:
    """pandas keeps a series' dates in its index. They become the first column."""
    index = frame.index
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if not isinstance(index, pd.DatetimeIndex) or (index.name or name) in frame.columns:
        return frame
    return frame.set_axis(index).reset_index(names=[index.name or name])


def read_parquet(path: Path, usual: DecimalMark | None) -> Source:
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file)
            check_size(parquet.metadata.num_rows, parquet.metadata.num_columns)
            frame = parquet.read().to_pandas(ignore_metadata=True)
    except pa.ArrowException as error:
        raise InputError(f"it cannot be read as a Parquet file ({error}).") from error
    # pandas stores its index last, where it would pass for the target.
    index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    order = np.argsort([name not in index for name in frame.columns], kind="stable")
    return replace(source_from_frame(frame.iloc[:, order], usual), form="Parquet")


def _cells(column: pd.Series, mark: DecimalMark | None) -> pa.ChunkedArray:
    if column.dtype.kind in "iuf":
        return pa.chunked_array([column.to_numpy(np.float64, na_value=np.nan)])
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).map(partial(spell_cell, mark=mark), na_action="ignore")
    text = column.astype("string").to_numpy(object, na_value=None)
    return pa.chunked_array([text], pa.string())
