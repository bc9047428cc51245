"""Writes a table of predictions."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from workbench.data.table import threaded_map
from workbench.errors import InputError
from workbench.model.destination import check_not_source, staged
from workbench.spreadsheet import csv_text

_CHUNK_CELLS = 250_000
_CHUNKS_AT_ONCE = 8

Writer = Callable[[pd.DataFrame, BinaryIO], None]


def write_text(frame: pd.DataFrame, stream: BinaryIO, separator: str = ",") -> None:
    step = max(1, _CHUNK_CELLS // frame.shape[1])

    def lines(start: int) -> bytes:
        chunk = frame.iloc[start : start + step]
        return csv_text(chunk, separator=separator, header=start == 0).encode()

    starts = range(0, max(1, len(frame)), step)
    for first in range(0, len(starts), _CHUNKS_AT_ONCE):
        group = starts[first : first + _CHUNKS_AT_ONCE]
        stream.writelines(threaded_map(lines, group, rows=len(frame)))


def write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    # A spreadsheet's column may mix numbers and words, which Parquet cannot.
    mixed = {name: "str" for name, dtype in frame.dtypes.items() if dtype == "object"}
    frame.astype(mixed).to_parquet(stream, index=False)


_WRITERS: dict[str, Writer] = {
    ".csv": write_text,
    ".tsv": partial(write_text, separator="\t"),
    ".txt": partial(write_text, separator="\t"),
    ".parquet": write_parquet,
}


def writer_for(path: Path) -> Writer:
    if writer := _WRITERS.get(path.suffix.lower()):
        return writer
    raise InputError(f"-o {path} needs one of the endings {', '.join(_WRITERS)}.")


def table_writer(path: Path | None, *sources: str) -> Callable[[pd.DataFrame], None]:
    """To the file, or else to standard output. A bad path is refused now, before any work."""
    if path is None:
        return _print
    check_not_source(path, *sources)
    write = writer_for(path)

    def save(frame: pd.DataFrame) -> None:
        with staged(path) as draft, draft.open("wb") as stream:
            write(frame, stream)

    return save


def _print(frame: pd.DataFrame) -> None:
    write_text(frame, sys.stdout.buffer)
    sys.stdout.buffer.flush()
