"""Finding the column that a user means."""

from collections.abc import Iterable, Sequence

from workbench.errors import InputError
from workbench.spelling import fold, suggest

_MOST_NAMED = 8


def find_column(names: Sequence[str], wanted: str, key: str, noun: str = "column") -> str:
    """The column named `wanted`, or else the one with that 1-based number. `key` asked for it."""
    return find_columns(names, [wanted], key, noun)[0]


def find_columns(
    names: Sequence[str], wanted: Iterable[str], key: str, noun: str = "column"
) -> tuple[str, ...]:
    """`find_column` for several columns; one that is asked for twice is returned once."""
    wanted = [str(one) for one in wanted]
    if not wanted:
        return ()
    known = index_names(names)
    found = []
    for one in wanted:
        name = look_up(known, one)
        if name is None and one.strip().isdecimal():
            if not 1 <= int(one) <= len(names):
                raise InputError(f"{key}: there is no {noun} {one}; they are 1 to {len(names)}.")
            name = names[int(one) - 1]
        if name is None:
            raise InputError(f"{key}: there is no {noun} named {one}. {suggest(one, names)}")
        found.append(name)
    return tuple(dict.fromkeys(found))


def index_names(names: Sequence[str]) -> dict[str, str]:
    """Names by their spelling, for `look_up`. An exact spelling wins: T and t may both exist."""
    return {fold(name): name for name in reversed(names)} | {name: name for name in names}


def look_up(known: dict[str, str], wanted: str) -> str | None:
    return known.get(wanted) or known.get(fold(wanted))


def abridge(items: Sequence[object]) -> str:
    """The items for a message, with the middle of a long list left out."""
    shown = items if len(items) <= _MOST_NAMED else [*items[:4], "…", *items[-2:]]
    return ", ".join(map(str, shown))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
