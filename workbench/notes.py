"""What the workbench tells a user about their table or their model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Code goes by `kind`, `columns` and `rows`; only people read `text`."""

    kind: str  # in snake_case, such as rows_left_out
    text: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # the file's own numbers


# What is wrong with a table or its split, beyond how it was read. A verdict repeats these.
_CAUTIONS = (
    "identity",
    "mistyped",
    "log",
    "few_groups",
    "few_dates",
    "mixed_groups",
    "mixed_dates",
    "unread_times",
    "trained_start",
)


def is_caution(note: Note) -> bool:
    return note.kind in _CAUTIONS
