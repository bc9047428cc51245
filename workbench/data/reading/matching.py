"""Finding a model's inputs among the columns of a table to predict."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.data.columns import abridge, counted, find_columns, index_names, look_up
from workbench.data.reading.source import Source
from workbench.errors import InputError
from workbench.spelling import suggest


class Match(NamedTuple):
    places: list[int]
    remark: str = ""  # if the columns were not found by name


def match_columns(
    source: Source, wanted: list[str], stated: Sequence[str], unnamed_model: bool
) -> Match:
    """`stated` are the table's own names for the `wanted` columns, from data.inputs."""
    names = source.names()
    places = {name: place for place, name in enumerate(names)}
    in_order = f" in order as {abridge(wanted)}"
    if stated:
        chosen = find_columns(names, stated, "data.inputs")
        if len(chosen) != len(wanted):
            raise InputError(
                f"data.inputs names {counted(len(chosen), 'column')}, and the model takes "
                f"{len(wanted):,}: {abridge(wanted)}."
            )
        return Match([places[name] for name in chosen], f", taking {abridge(chosen)}{in_order}")
    known = index_names(names)
    found = [look_up(known, name) for name in wanted]
    if None not in found and len(set(found)) == len(found):
        return Match([places[str(name)] for name in found])
    nameless = not any(source.headings) or source.names_made_up
    filled = [i for i, column in enumerate(source.columns) if column.null_count < len(column)]
    for every in list(range(len(names))), filled:
        if (nameless or unnamed_model) and len(every) == len(wanted):
            return Match(every, f", taking the columns{in_order}")
    if nameless:
        raise InputError(
            f"it has {counted(len(names), 'column')} without names, and the model takes "
            f"{len(wanted):,}: {abridge(wanted)}. Add a row of names, or keep only those columns."
        )
    if unnamed_model:
        raise InputError(
            f"it has {counted(len(names), 'column')}, and the network takes {len(wanted):,} in "
            f"order: {abridge(wanted)}. Keep only those columns, or give them those names; for "
            "predict, you can also list them in data.inputs."
        )
    lacking = [name for name, match in zip(wanted, found, strict=True) if match is None]
    lacking = lacking or [name for name in wanted if name not in names]
    spare = [name for name in names if name not in set(found)]
    hint = suggest(lacking[0], spare) if spare else ""
    hint = f" {hint}" if hint.endswith("?") else f" It has {abridge(names)}."
    raise InputError(f"it has no column named {abridge(lacking)}, which the model needs.{hint}")
