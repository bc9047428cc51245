"""What the workbench tells a user about their table or their model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Code goes by `kind`, `columns` and `rows`; only people read `text`."""

    kind: str  # in snake_case, such as rows_left_out
    text: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # the file's own numbers
