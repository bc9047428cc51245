"""Opening a user's file, whatever its format."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from workbench.data.reading.frames import read_parquet
from workbench.data.reading.source import Source
from workbench.data.spec import DataSpec
from workbench.documents import DecimalMark
from workbench.errors import InputError
from workbench.spelling import suggest

MOST_BYTES = 2 * 10**9
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_GZIP = b"\x1f\x8b"


def read_file(
    spec: DataSpec, expected: Collection[str] = (), usual: DecimalMark | None = None
) -> Source:
    """`expected` names the columns that a model needs, which helps to find them.

    `usual` is the decimal mark of that model's table. It holds where the file shows none.
    """
    path = Path(str(spec.path)).expanduser()
    try:
        return _without_margins(_read(path, spec, expected, usual))
    except FileNotFoundError as error:
        neighbours = [other.name for other in path.parent.glob("*") if other.is_file()]
        hint = suggest(path.name, neighbours)
        hint = f" {hint}" if hint.endswith("?") else ""
        raise InputError(f"there is no such file.{hint}") from error
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror or error}).") from error


def _read(
    path: Path, spec: DataSpec, expected: Collection[str], usual: DecimalMark | None
) -> Source:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("it is a folder or a stream, not a file.")
    if size > MOST_BYTES:
        raise InputError(f"it has {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB.")
    if size == 0:
        raise InputError("it is empty.")
    # By content, since instruments often save plain text as .xls.
    with path.open("rb") as file:
        start = file.read(128)
    if start.startswith(_GZIP):
        raise InputError("it is compressed with gzip, and so not text. Unpack it first.")
    if start.startswith((_ZIP, _OLD_EXCEL)):
        from workbench.data.reading.sheets import read_workbook

        return read_workbook(path, spec, expected, usual)
    if start.startswith(_PARQUET) and not start.isascii():
        return read_parquet(path, usual)
    if b"\0" in start and (start.startswith(b"MATLAB") or path.suffix.lower() == ".mat"):
        from workbench.data.reading.matlab.table import read_mat

        return read_mat(path, spec, expected)
    from workbench.data.reading.text import read_text

    return read_text(path, spec, expected, usual)


def _without_margins(source: Source) -> Source:
    """Drops the nameless, empty columns on either side, so that the table starts at column 1."""
    used = [
        place
        for place, (heading, column) in enumerate(zip(source.headings, source.columns, strict=True))
        if heading or column.null_count < len(column)
    ]
    # Without names a column goes by its place, and an empty first one may be the target.
    kept = slice(used[0] if any(source.headings) else 0, used[-1] + 1) if used else slice(0)
    aside = frozenset(place - (kept.start or 0) for place in source.aside)
    return replace(
        source, headings=source.headings[kept], columns=source.columns[kept], aside=aside
    )
