"""Writes a table of predictions."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from workbench.errors import InputError
from workbench.model.destination import check_not_source, staged
from workbench.spreadsheet import csv_text

Writer = Callable[[pd.DataFrame, BinaryIO], None]


def write_text(frame: pd.DataFrame, stream: BinaryIO, separator: str = ",") -> None:
    stream.write(csv_text(frame, separator=separator).encode())


def write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    # A spreadsheet's column may mix numbers and words, which Parquet cannot.
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == "object"}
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
