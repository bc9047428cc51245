"""Predictions for the rows that have no target."""

from typing import Any

import numpy as np
import pandas as pd

from workbench import standalone
from workbench.analysis.diagnostics.chosen import Chosen
from workbench.arrays import FloatArray
from workbench.data.encoder import naming_rows
from workbench.errors import InputError
from workbench.model.flags import find_flags, warning_texts
from workbench.report.blocks import Block, Listing, Paragraph
from workbench.report.chosen.inputs import peers_noun, shown
from workbench.report.numbers import counted

_MOST_ROWS = 2_000
_MOST_ECHOED = 5


def prediction_blocks(chosen: Chosen) -> list[Block]:
    model, rows = chosen.model, chosen.unanswered[:_MOST_ROWS]
    if not len(rows):
        return []
    columns, numbers = chosen.columns(rows), chosen.table.row_numbers[rows]
    try:
        with naming_rows(numbers):
            values = standalone.values(model.document, columns)
    except InputError as error:
        return [Paragraph(f"The rows with no target cannot be predicted. {error}")]

    # A list, since an input may have the same name as an added column.
    table: list[tuple[str, Any]] = [("row", numbers)]
    if len(model.input_names) <= _MOST_ECHOED:
        table += [(n, [shown(chosen, n, v) for v in columns[n]]) for n in model.input_names]
    table += standalone.named_values(model.document, values).items()
    caption = f"Predictions for {counted(len(rows), 'row')} with no target."
    if len(chosen.unanswered) > len(rows):
        caption += f" workbench predict gives all {len(chosen.unanswered):,}."
    if model.interval:
        caption += f" Lower and upper bound a {model.interval.coverage:.0%} interval."
    elif len(chosen.peers) > 1:
        table += _spread(chosen, values, chosen.peer_values(columns))
        caption += (
            f" The spread is over {peers_noun(chosen)}. Where they disagree, the data do not "
            "settle the answer; where they agree, they can still all be wrong."
        )
    table.append(("warning", warning_texts(find_flags(model.document, columns), len(rows))))
    frame = pd.concat([pd.Series(cells, name=name) for name, cells in table], axis=1)
    return [Listing("model-predictions", caption, frame, digits=4, most_rows=50)]


def _spread(chosen: Chosen, values: FloatArray, peers: FloatArray) -> list[tuple[str, Any]]:
    if chosen.model.classes:
        return [("runs agreeing", (peers.argmax(axis=2) == values.argmax(axis=1)).sum(axis=0))]
    targets = chosen.model.target_names
    return [
        (f"runs: {word} {target if len(targets) > 1 else ''}".strip(), of(peers[:, :, k], axis=0))
        for k, target in enumerate(targets)
        for word, of in (("lowest", np.min), ("median", np.median), ("highest", np.max))
    ]
