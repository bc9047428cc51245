"""Which table to read and how its columns are used."""

from dataclasses import dataclass
from typing import Literal

from workbench.bounds import Count, NonNegative, Whole

Task = Literal["regression", "classification"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class DataSpec:
    """Columns go by name or by 1-based number; an empty tuple or None leaves it to the reader."""

    name: str | None = None  # a built-in table; `path` takes precedence
    path: str | None = None
    target: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    task: Task | None = None
    sheet: str | None = None  # in a .mat file, the matrices: "P+T"
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    # Each of these settles what a file may leave open.
    header: Whole | None = None  # the row that holds the names; 0 says that none does
    separator: str | None = None  # one character, or its name, such as "tab"
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    variables: Literal["columns", "rows"] | None = None
    # For generated tables.
    rows: Count | None = None
    noise: NonNegative | None = None
    bits: Count | None = None
